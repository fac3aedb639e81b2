// Keeps several jobs running until the tests are done or a signal asks to stop. No process or folder outlasts it.
#pragma once

#include "cli/runner/job.h"

typedef struct PoolListener {
    void (*ended)(void *context, Test *test, const char *coverage); // once for every test; the path may be NULL
    bool (*waiting)(void *context, const char *oldest_test);        // false ends the run
    void *context;
} PoolListener;

// Gives the signal that interrupted the run, or 0. Such signals stay blocked, so that the reports can be finished.
int pool_run(const Words *names, const Settings *settings, const PoolListener *listener);

// Whether such a signal has come, even if pool_run has not seen it.
bool pool_is_interrupted(void);

const char *scratch_parent(void);
