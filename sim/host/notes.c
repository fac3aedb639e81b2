#include "sim/host/notes.h"

static const Notes *notes_of_waiter(const ProcessTable *table, int process, int64_t refused_after) {
    for (unsigned i = 0; i < table->size; i++)
        if ((pid_t)table->members[i] == process && table->notes[i].refused > refused_after) return &table->notes[i];
    return NULL;
}

// The host is only ever asked to try a lock, so it cannot see the cycle. A note may be out of date, and counts only if
// its process has been refused again since our wait began. The wait that closed the cycle is the one to fail.
bool lock_wait_deadlocks(ProcessTable *table, int descriptor, struct flock wanted, bool is_new) {
    if (!table->members) return false;
    Notes *own = &table->notes[table->own];
    int64_t asked = host_nanoseconds(CLOCK_MONOTONIC);
    int blocker = fcntl(descriptor, F_GETLK, &wanted) == 0 && wanted.l_type != F_UNLCK ? wanted.l_pid : 0;
    if (is_new || blocker != own->blocker) own->since = host_nanoseconds(CLOCK_MONOTONIC);
    own->blocker = blocker;
    own->refused = asked;
    for (unsigned step = 0; blocker > 0 && step < table->size; step++) {
        const Notes *next = notes_of_waiter(table, blocker, own->since);
        if (!next || next->since > own->since) return false;
        if (next == own) return true;
        blocker = next->blocker;
    }
    return false;
}

void will_leave(ProcessTable *table, const void *bytes, size_t size) {
    if (!table->members) return;
    memcpy(table->notes[table->own].will, bytes, size);
    table->notes[table->own].will_bytes = size;
}

size_t will_take(ProcessTable *table, int process, void *bytes) {
    for (unsigned i = 0; table->members && i < table->size; i++) {
        size_t size = (pid_t)table->members[i] == process ? atomic_exchange(&table->notes[i].will_bytes, 0) : 0;
        if (!size) continue;
        memcpy(bytes, table->notes[i].will, size);
        return size;
    }
    return 0;
}
