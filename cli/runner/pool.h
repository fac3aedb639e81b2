// Keeps several jobs running until the tests are done or a signal asks to stop. No process or folder outlasts it.
#pragma once

#include "cli/runner/job.h"
#include "cli/runner/suite.h"

typedef struct PoolListener {
    void (*ended)(void *context, Test *test, const char *coverage); // once for every test; the path may be NULL
    bool (*waiting)(void *context, const char *oldest_test);        // false ends the run
    void *context;
} PoolListener;

// The signals that interrupt it stay blocked afterwards, so that the reports can be finished.
void pool_run(const Suite *suite, const Settings *settings, const PoolListener *listener);

// Returns once the descriptor has room, or the run is interrupted. Meanwhile the output of running tests is read, or
// they would wait too, and run out of time.
void pool_await_room(int descriptor);

// Such a signal that has come, or 0.
int pool_interruption(void);
bool pool_is_interrupted(void);

const char *scratch_parent(void);
