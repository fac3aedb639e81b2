// A file for the user's tools. It is either written whole, or removed with an error that says why.
#pragma once

#include "loader/failure.h"

#include <stdio.h>
#include <sys/types.h>

typedef struct Output {
    FILE *stream; // NULL unless it is open
    const char *path;
    int descriptor;
    int error;     // of the first write that failed, or 0
    pid_t owner;   // a forked child drops what it has inherited in the buffer
    bool borrowed; // it is standard output or standard error too
} Output;

// The Output must not move while it is open.
bool output_open(Output *output, const char *path, Failure *failure);

// Does nothing if it is not open. Unless the caller says that it is `whole`, the file is removed.
bool output_close(Output *output, bool whole, Failure *failure);

// Whether both paths lead to one ordinary file.
bool is_same_file(const char *a, const char *b);

// These print a name from a guest's file, which may hold any bytes: within one line, and as a JSON string.
void print_in_line(const char *text, FILE *out);
void print_last_in_line(const char *text, FILE *out); // and end the line
void print_json_string(const char *text, FILE *out);
