// The simulator's notices. They have their own way from a test's processes to the runner, since on standard error they
// could not be told from what the guest prints, and might fall in the part that is left out.
#pragma once

#include "cli/words.h"

#include <stdio.h>

// Lies in memory that the processes share, and starts as zeros.
typedef struct NoticeLog {
    _Atomic size_t size; // may pass the room
    char text[16 << 10];
} NoticeLog;

// A stream that writes to stderr and to the log.
FILE *notice_log_stream(NoticeLog *log);

// Adds each of its notices once.
void notice_log_read(const NoticeLog *log, Words *notices);
