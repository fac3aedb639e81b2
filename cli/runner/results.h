// Saves how each test went and how long it took, for a rerun of the failures and for balancing shards.
#pragma once

#include "cli/runner/files.h"
#include "cli/runner/test.h"
#include "cli/test_table.h"

typedef struct Results {
    TestTable table;
    Output file;
} Results;

// With a path of NULL, nothing is saved. Exits if the file is unfit.
void results_open(Results *results, const char *path);
void results_add(Results *results, const Test *test);
bool results_close(Results *results); // false after a message
