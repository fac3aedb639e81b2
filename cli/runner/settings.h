// What the command line of hexsim-test asks for.
#pragma once

#include "cli/packet_gate.h"
#include "cli/words.h"
#include "sim/observers/coverage_filter.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct Settings {
    char **paths;              // ends with NULL
    const char *ctest, *meson; // build folders, in place of paths
    const char *filter;
    Words exclusions;
    const char *rerun_failed, *balance; // files of results
    unsigned shard, shard_count;        // from 0
    bool list;

    unsigned jobs;
    const char *timeout; // in seconds, as it was given
    char *sandbox;       // in full, or NULL
    Words hexsim_options;
    unsigned repeat;
    uint64_t schedule_seed; // of a test's first run
    bool fail_fast;
    int skip_status; // or -1

    bool tap, verbose;
    const char *junit, *coverage, *cobertura, *save_results;
    const char *artefacts; // a folder, in full once the run has begun; or NULL
    CoverageFilter coverage_filter;
    GateOptions gate;
} Settings;

// Exits on bad usage, and after --help or --version.
Settings settings_parse(int argc, char **argv);

// What follows the sandbox in a full path, or NULL if the path is not in there.
const char *within_sandbox(const Settings *settings, const char *path);

// Whether tests must see nothing of the host that could change their packet counts.
static inline bool counts_packets(const Settings *settings) { return gate_is_on(&settings->gate); }

static inline bool wants_coverage(const Settings *settings) { return settings->coverage || settings->cobertura; }
