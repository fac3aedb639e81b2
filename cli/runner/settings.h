// What the command line of hexsim-test asks for.
#pragma once

#include "cli/runner/words.h"
#include "sim/observers/coverage_filter.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct Settings {
    char **paths; // ends with NULL
    const char *filter;
    unsigned shard, shard_count; // from 0
    bool list;

    unsigned jobs;
    const char *timeout; // in seconds, as it was given
    char *sandbox;       // in full, or NULL
    Words hexsim_options;

    bool tap, verbose;
    const char *junit, *coverage;
    CoverageFilter coverage_filter;
    const char *save_packets, *check_packets;
    double max_growth; // in percent
} Settings;

// Exits on bad usage, and after --help or --version.
Settings settings_parse(int argc, char **argv);

// What follows the sandbox in a full path, or NULL if the path is not in there.
const char *within_sandbox(const Settings *settings, const char *path);

// Whether tests must see nothing of the host that could change their packet counts.
static inline bool counts_packets(const Settings *settings) {
    return settings->save_packets || settings->check_packets;
}
