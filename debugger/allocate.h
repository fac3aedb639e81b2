#pragma once

#include "loader/failure.h"

#include <stdio.h>
#include <stdlib.h>

// For the debugger's own small needs: gives back what an allocation gave, or ends the process.
static inline void *allocated(void *pointer) {
    if (pointer) return pointer;
    fputs("hexsim: out of memory\n", stderr);
    exit(FAILURE_SIMULATOR);
}
