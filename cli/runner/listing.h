// What a build system's list says about a test. It has CTest's terms, into which Meson's are put.
#pragma once

#include "cli/words.h"

typedef struct Listing {
    Words command;   // empty if its program is not built
    Words variables; // NAME=VALUE, or NAME for one that is unset; a later one holds
    char *directory;
    double timeout;  // in seconds, or 0
    int skip_status; // or -1
    bool will_fail, disabled, serial;
    bool from_meson, speaks_tap;
    Words passing, failing, skipping; // CMake's regular expressions, for its output
    Words required_files, attached_files;
    Words depends, locks;
    Words sets_up, cleans_up, needs; // fixtures
} Listing;

void listing_free(Listing *listing);

// The last entry for the variable whose name has that length, or NULL.
const char *listing_variable(const Listing *listing, const char *name, size_t length);

static inline bool listing_matches_output(const Listing *listing) {
    return listing && (listing->passing.count || listing->failing.count || listing->skipping.count);
}

// Whether a test may not start while another runs. Either listing may be NULL.
bool listing_must_wait(const Listing *listing, const char *running_name, const Listing *running);
