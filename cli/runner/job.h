// A test while it runs. Its process is a fork of the runner, since an exec would take longer than a small test does.
#pragma once

#include "cli/runner/capture.h"
#include "cli/runner/test.h"

#include <sys/types.h>

typedef struct Job {
    Test test;
    pid_t process;     // also of its process group; 0 while the job is idle
    double start, end; // the latter is 0 until its end is noticed
    bool killed;
    Capture output, errors;
    char *scratch, *actual, *coverage, *recording; // paths; the last two are NULL unless they are wanted
    struct Progress *progress;
} Job;

// A job runs one test after another. What it creates lies in the folder `root`, under its number.
void job_create(Job *job, const Settings *settings, const char *root, unsigned number);
void job_destroy(Job *job);

// Starts job->test. Gives 0, or the errno that kept it from starting.
int job_start(Job *job, const Settings *settings);

// The simulator ends itself at the time limit, and says where it was. This is for when it cannot.
void job_kill_if_overdue(Job *job);

// For a runner that is too busy to finish it, so that the wait does not count as the test's time.
void job_notice_end(Job *job);

// Kills what is left of the process group, gives the test its verdict, and removes or keeps the scratch folder.
void job_finish(Job *job, const Settings *settings);

void remove_tree(const char *path);
