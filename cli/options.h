// The command line of hexsim, which hexsim-test also gives to each test.
#pragma once

#include "cli/run.h"

// Exits on bad usage, and after --help or --version.
RunOptions parse_command_line(int argc, char **argv);
