// The functions that the checker serves in the program's place: its allocator, and the requests of hexsim_check.h.
#pragma once

#include "sim/check/private.h"

// Looks for them in the files that have been loaded since the last time.
bool replacements_find(Checker *checker);

typedef enum Service {
    SERVICE_STOPPED, // by a finding, or because it needs the slow path
    SERVICE_DONE,
    SERVICE_DECLINED, // the program's own function is to run, and will fail in its own way
} Service;

// For the thread at hand, which is at the start of one.
Service replacement_serve(Checker *checker);
