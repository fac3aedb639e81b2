// Why a program could not be started, for the caller to tell the user.
#pragma once

#include <stdbool.h>

// Numbered as the exit statuses that they lead to.
typedef enum FailureKind {
    FAILURE_LIMIT = 124,
    FAILURE_SIMULATOR,
    FAILURE_NOT_LOADABLE,
    FAILURE_NOT_FOUND
} FailureKind;

typedef struct Failure {
    FailureKind kind;
    char text[4608]; // one line without its end, with room for the longest path
} Failure;

// Fills in *failure and returns false.
__attribute__((format(printf, 3, 4))) bool fail(Failure *failure, FailureKind kind, const char *format, ...);
