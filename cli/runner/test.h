// One test: what the files beside its program ask for, and then how it went.
#pragma once

#include "cli/runner/settings.h"
#include "cli/runner/text.h"

// While packets are counted, a test reaches its folder through a link of this name in its scratch folder, so that the
// count does not depend on where the suite is.
#define FOLDER_LINK ".test"

typedef enum Verdict {
    VERDICT_PASSED,
    VERDICT_FAILED,
    VERDICT_BROKEN,     // it could not be started
    VERDICT_UNFINISHED, // the run was interrupted
    VERDICT_COUNT,
} Verdict;

typedef struct Test {
    const char *name;
    char *folder;         // of the program, in full
    Words command;        // a command line of hexsim
    size_t program_index; // in the command
    char *input_path;     // or NULL
    Text input;           // present if that file will not do
    bool input_normalised;
    Text expected; // or absent
    bool expected_exactly;
    int expected_status;

    Verdict verdict;
    char *reason; // for any verdict but a pass
    Text difference, output, errors;
    Words notices;
    double seconds;
    uint64_t packets;     // of all its processes
    bool packets_partial; // a child was killed, or outlived it
    bool reports_lost;    // the simulator failed, or could not write them
} Test;

// Reads the files beside the program. What is wrong with them makes the test broken.
void test_prepare(Test *test, const Settings *settings);
void test_release(Test *test);

// Adds every file that the test may read: its program, its companions, and whatever its arguments name.
void test_list_inputs(const char *name, const Settings *settings, Words *paths);

// Takes over the reason. The first verdict stands.
void test_condemn(Test *test, Verdict verdict, char *reason);
