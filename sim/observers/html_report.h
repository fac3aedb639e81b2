// Draws the hottest loops as one page of HTML, which needs no other file and has no script.
#pragma once

#include "sim/observers/loops.h"
#include "sim/observers/statistics.h"

// False for want of memory.
bool html_report_write(const Counts *counts, const HotLoops *hot, const Statistics *statistics, FILE *out);
