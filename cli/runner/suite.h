// The tests of a run. Those that are found in folders are named by their paths, from the working directory if they lie
// in there. A stray (layout.h) is a test that fails.
#pragma once

#include "cli/runner/listing.h"

typedef struct Entry {
    char *name;       // no other test has it
    Listing *listing; // or NULL if it was found in a folder
} Entry;

typedef struct Suite {
    Entry *entries;
    size_t count;
} Suite;

// Exits if no test is found. They are in order of name.
Suite suite_find(char *const *paths);
void suite_release(Suite *suite);
