// From the counts of packets to those of lines, functions and branches.
#pragma once

#include "sim/observers/counts.h"
#include "sim/observers/coverage.h"

// Adds all the code that has source lines, whether it ran or not. False if the host is out of memory.
bool add_line_counts(Coverage *coverage, const Counts *counts);
