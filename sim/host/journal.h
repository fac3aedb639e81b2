// A record of the host's answers. A call that is made again from an earlier position gets its recorded answer and never
// reaches the host, which is how a run is repeated without repeating its effects.
#pragma once

#include "sim/host/calls.h"

typedef struct Journal {
    uint64_t start, position, end; // in bytes since recording began
    bool broken;                   // something has happened that cannot be repeated, such as a fork
    uint8_t *bytes;                // from `start` to `end`
    size_t capacity;
} Journal;

// From now on, until it is called with NULL. A journal starts as zeros.
void host_use_journal(Host *host, Journal *journal);

void journal_forget_before(Journal *journal, uint64_t position);
void journal_release(Journal *journal);

// For host_perform. The first is false if there is no answer to give, and the call must be made.
bool journal_replay(Journal *journal, long call, const HostArg *args, int64_t *result);
void journal_record(Journal *journal, long call, const HostArg *args, int64_t result);
