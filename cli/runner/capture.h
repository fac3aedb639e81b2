// What a process prints, in bounded memory: the start, and the end, where a fault report would be.
#pragma once

#include "cli/runner/cases.h"

enum { CAPTURE_END_BYTES = 32 << 10 }; // a report has this much of either end

typedef struct Capture {
    int descriptor;    // of the pipe, or -1 after its end
    size_t head_limit; // at least CAPTURE_END_BYTES
    size_t total;
    char *head, *tail; // the tail is a ring
    Cases *cases;      // which read it all, or NULL
} Capture;

// Gives the descriptor to write to, or -1 with errno.
int capture_open(Capture *capture, size_t head_limit);
void capture_release(Capture *capture);

// Takes one block, if there is any, without waiting.
bool capture_read(Capture *capture);

// These give copies. An excerpt says how much it leaves out.
Text capture_head(const Capture *capture);
Text capture_excerpt(const Capture *capture);
