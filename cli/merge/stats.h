// Adds up the files of --stats. Functions of one name count as one.
#pragma once

#include "cli/text.h"
#include "sim/observers/statistics.h"

// Starts as zeros.
typedef struct StatsSum {
    Statistics statistics;
    struct json_t *strings; // to which the rest points
    const char *program;    // or "" if they differ
} StatsSum;

// Exits if the text is not such a file.
void stats_add(StatsSum *sum, Text text, const char *path);

// Releases the sum too.
void stats_write(StatsSum *sum, FILE *out);
