// One test: what its listing or the files beside its program ask for, and then how it went.
#pragma once

#include "cli/runner/cases.h"
#include "cli/runner/listing.h"
#include "cli/runner/settings.h"
#include "cli/text.h"

// While packets are counted, a test reaches its folder through a link of this name in its scratch folder, so that the
// count does not depend on where the suite is.
#define FOLDER_LINK ".test"

#define VARIABLE_OPTION "--env="

typedef enum Verdict {
    VERDICT_PASSED,
    VERDICT_FAILED,
    VERDICT_BROKEN,     // it could not be started
    VERDICT_UNFINISHED, // the run was interrupted
    VERDICT_SKIPPED,
    VERDICT_COUNT,
} Verdict;

typedef struct Test {
    const char *name;
    const Listing *listing; // or NULL
    char *folder;           // in full: the program's, or the one in which a listed test runs
    Words command;          // a command line of hexsim, unless it is the host's
    bool on_host;
    size_t seed_index;    // in the command, or 0
    size_t program_index; // in the command
    char *input_path;     // or NULL
    Text input;           // present if that file will not do
    bool input_normalised;
    Text expected; // or absent
    bool expected_exactly;
    int expected_status, skip_status;

    Verdict verdict;
    char *reason; // for any verdict but a pass
    Text difference, output, errors;
    Words notices;
    Cases cases;
    unsigned run;    // from 0
    char *artefacts; // their folder, or NULL
    double seconds;
    RunTotals totals;
    bool reports_lost; // the simulator failed, or could not write them
} Test;

// Reads the files beside the program. What is wrong with them makes the test broken.
void test_prepare(Test *test, const Settings *settings);
void test_release(Test *test);

// For another run of one that has passed, with the next schedule seed.
void test_repeat(Test *test, const Settings *settings);

// The parts of a command, in their order. The last takes over the path.
void test_begin_command(Test *test, const Settings *settings);
void test_add_options(Test *test, const Settings *settings, const char *folder);
void test_add_program(Test *test, const Settings *settings, char *path);

static inline bool test_failed(const Test *test) { return test->reason && test->verdict != VERDICT_SKIPPED; }

// Adds every file that the test may read: its program, its companions, and whatever its arguments name.
void test_list_inputs(const char *name, const Settings *settings, Words *paths);

// Takes over the reason. The first verdict stands.
void test_condemn(Test *test, Verdict verdict, char *reason);
