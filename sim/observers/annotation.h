// Lists the hottest loops packet by packet, as text.
#pragma once

#include "sim/observers/loops.h"

void annotation_write(const Counts *counts, const HotLoops *hot, const char *cut_short, FILE *out);
