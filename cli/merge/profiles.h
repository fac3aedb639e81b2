// Adds up the files of --profile. Their readers sum whatever occurs twice, so the bodies are only joined.
#pragma once

#include "cli/text.h"
#include "sim/timing/costs.h"

// Starts as zeros.
typedef struct ProfileSum {
    FILE *bodies; // a scratch file
    uint64_t packets, listed;
    size_t runs;
    bool cut_short, is_timed;
    Costs costs;
} ProfileSum;

// Exits if the text is not a whole profile of hexsim's.
void profiles_add(ProfileSum *sum, Text text, const char *path);

// Releases the sum too.
void profiles_write(ProfileSum *sum, FILE *out);
