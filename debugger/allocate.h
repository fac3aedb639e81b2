#pragma once

#include "loader/failure.h"

#include <stdio.h>
#include <stdlib.h>

__attribute__((noreturn)) static inline void exit_out_of_memory(void) {
    fputs("hexsim: out of memory\n", stderr);
    exit(FAILURE_SIMULATOR);
}

// For the debugger's own small needs: gives back what an allocation gave, or ends the process.
static inline void *allocated(void *pointer) {
    if (!pointer) exit_out_of_memory();
    return pointer;
}
