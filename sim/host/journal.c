#include "sim/host/journal.h"

#include "sim/host/state.h"
#include "base/array.h"

// It is followed by what the call wrote through each argument.
typedef struct Entry {
    int32_t call;
    uint32_t size;
    int64_t result;
} Entry;

void host_use_journal(Host *host, Journal *journal) { host->journal = journal; }

static uint8_t *at_position(const Journal *journal, uint64_t position) {
    return journal->bytes + (position - journal->start);
}

static size_t bytes_written(const HostArg *arg, int64_t result) {
    if (!arg->data) return 0;
    if (arg->kind == HOST_ARG_FILLED && result > 0) return result < arg->number ? result : arg->number;
    return arg->kind == HOST_ARG_OUT ? arg->number : 0;
}

static size_t entry_size(const HostArg *args, int64_t result) {
    size_t size = sizeof(Entry);
    for (int i = 0; i < HOST_MAX_ARGS; i++) size += bytes_written(&args[i], result);
    return size;
}

bool journal_replay(Journal *journal, long call, const HostArg *args, int64_t *result) {
    if (journal->position == journal->end) return false;
    Entry entry;
    const uint8_t *next = at_position(journal, journal->position);
    memcpy(&entry, next, sizeof entry);
    if (entry.call != call || entry.size != entry_size(args, entry.result)) { // the run has taken another course
        journal->end = journal->position;
        journal->broken = true;
        return false;
    }
    next += sizeof entry;
    for (int i = 0; i < HOST_MAX_ARGS; i++) {
        size_t size = bytes_written(&args[i], entry.result);
        if (size) memcpy(args[i].data, next, size);
        next += size;
    }
    journal->position += entry.size;
    *result = entry.result;
    return true;
}

void journal_record(Journal *journal, long call, const HostArg *args, int64_t result) {
    size_t size = entry_size(args, result);
    if (call == HOST_FORK || call == HOST_VFORK || call == HOST_SHARE_MEMORY || call == HOST_SHARE_FILE ||
        !ARRAY_RESERVE(journal->bytes, journal->end - journal->start + size, &journal->capacity)) {
        journal->broken = true;
        return;
    }
    uint8_t *next = mempcpy(at_position(journal, journal->end), &(Entry){(int32_t)call, size, result}, sizeof(Entry));
    for (int i = 0; i < HOST_MAX_ARGS; i++)
        if (bytes_written(&args[i], result)) next = mempcpy(next, args[i].data, bytes_written(&args[i], result));
    journal->position = journal->end += size;
}

void journal_forget_before(Journal *journal, uint64_t position) {
    if (position == journal->start) return;
    memmove(journal->bytes, at_position(journal, position), journal->end - position);
    journal->start = position;
}

void journal_release(Journal *journal) { free(journal->bytes); }
