// The past of a run: snapshots, and the host's answers since the first. Any moment after that one can be reached again
// by restoring the snapshot before it and running on.
#pragma once

#include "sim/core/snapshot.h"
#include "sim/host/journal.h"
#include "sim/host/replayer.h"

// A point in a run. A packet's number is not enough, since a packet that faults hands its number on to the handler's
// first; so the low bits count the failed attempts.
typedef uint64_t Moment;
enum { ATTEMPT_BITS = 8, MAX_ATTEMPTS = (1 << ATTEMPT_BITS) - 1 };
#define END_OF_TIME UINT64_MAX

static inline uint64_t moment_packet(Moment moment) { return moment >> ATTEMPT_BITS; }
static inline Moment packet_moment(uint64_t packet) {
    return packet < moment_packet(END_OF_TIME) ? packet << ATTEMPT_BITS : END_OF_TIME;
}

typedef struct Checkpoint {
    Moment moment;
    Snapshot *snapshot;
    uint64_t journal_position;
    ReplayPlace replay_place; // which stands for the journal in a replay
    bool edited;              // the user changed the state here, so running up to it does not give it
} Checkpoint;

enum { MAX_CHECKPOINTS = 256, DEFAULT_HISTORY_MEGABYTES = 512 };

typedef struct History {
    Machine *machine;
    Journal journal;
    size_t limit;          // in bytes
    Failure failure;       // why there is no checkpoint, when there is none
    int64_t interval, due; // in nanoseconds
    uint64_t journal_end;  // at the last checkpoint
    unsigned count;
    Checkpoint checkpoints[MAX_CHECKPOINTS]; // oldest first
} History;

void history_open(History *history, Machine *machine);
void history_close(History *history);

size_t history_bytes(const History *history);

// Whether so much time has passed since the last checkpoint that going back would get slow.
bool history_is_due(const History *history);

// Whether the journal has grown so much since then that the limit is in danger. This one is cheap to ask.
bool history_is_filling(const History *history);

// Saves the machine, which stands at `now`. To stay under the limit, checkpoints far from there thin out, and when
// that is not enough, the oldest go.
void history_record(History *history, Moment now, bool edited);

void history_forget_all(History *history);
void history_forget_from(History *history, Moment now); // where the machine stands

const Checkpoint *history_at_or_before(const History *history, Moment moment); // or NULL
const Checkpoint *history_edit_from(const History *history, Moment moment);    // the first edited one, or NULL
void history_restore(History *history, const Checkpoint *checkpoint);
