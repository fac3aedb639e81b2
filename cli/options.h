// The command line of hexsim, which hexsim-test also gives to each test.
#pragma once

#include "cli/run.h"

// Exits on bad usage, and after --help or --version.
RunOptions parse_command_line(RunOptions defaults, int argc, char **argv);

// For command lines that another tool makes: adds the options in this variable of the environment.
#define OPTIONS_VARIABLE "HEXSIM_OPTIONS"
#define OPTIONS_VARIABLE_HELP "hexsim's own options, such as its limits and its sandbox, go in " OPTIONS_VARIABLE ".\n"
RunOptions add_options_from_variable(RunOptions defaults);
