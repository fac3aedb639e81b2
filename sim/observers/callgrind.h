// A profile in callgrind's format: a header, any number of bodies whose costs add up, and a footer.
#pragma once

#include "sim/observers/counts.h"

// `costs` are the timing model's, or NULL.
void callgrind_write_header(char *const *arguments, const char *cut_short, uint64_t packets, const uint64_t *costs,
                            FILE *out);
void callgrind_write_body(const Counts *counts, FILE *out); // calls must have been timed
void callgrind_write_footer(uint64_t packets, const uint64_t *costs, FILE *out);
