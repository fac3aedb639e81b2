#include "debugger/control/history.h"

#include "sim/core/page_store.h"
#include "base/host_clock.h"

enum {
    SHORTEST_INTERVAL = NANOSECONDS / 100, // a step back replays up to two of these
    RUNNING_PER_SAVING = 6,                // but most of the time must go to running
    JOURNAL_SHARE = 8,                     // the journal may grow by this fraction of the limit between checkpoints
};

static int64_t time_now(void) { return host_nanoseconds(CLOCK_MONOTONIC); }

void history_open(History *history, Machine *machine) {
    *history = (History){.machine = machine, .limit = (size_t)DEFAULT_HISTORY_MEGABYTES << 20};
    host_use_journal(machine->host, &history->journal);
}

void history_close(History *history) {
    history_forget_all(history);
    host_use_journal(history->machine->host, NULL);
    journal_release(&history->journal);
}

static size_t journal_bytes(const History *history) {
    return history->count ? history->journal.end - history->checkpoints[0].journal_position : 0;
}

size_t history_bytes(const History *history) {
    size_t bytes = journal_bytes(history) + snapshots_shared_bytes(history->machine);
    for (unsigned i = 0; i < history->count; i++) bytes += snapshot_own_bytes(history->checkpoints[i].snapshot);
    return bytes;
}

bool history_is_due(const History *history) { return time_now() >= history->due; }

bool history_is_filling(const History *history) {
    return history->journal.end - history->journal_end > history->limit / JOURNAL_SHARE;
}

static void remove_checkpoint(History *history, unsigned index) {
    Checkpoint *checkpoint = &history->checkpoints[index];
    snapshot_destroy(checkpoint->snapshot);
    memmove(checkpoint, checkpoint + 1, (--history->count - index) * sizeof *checkpoint);
}

// The one whose loss leaves the smallest gap for its distance from `now`, or 0 if none can be spared.
static unsigned least_useful(const History *history, Moment now) {
    unsigned found = 0;
    double smallest = 0;
    for (unsigned i = 1; i + 1 < history->count; i++) {
        const Checkpoint *at = &history->checkpoints[i];
        Moment distance = at->moment > now ? at->moment - now : now - at->moment;
        double gap = (double)(at[1].moment - at[-1].moment) / ((double)distance + 1);
        if (!at->edited && (!found || gap < smallest)) found = i, smallest = gap;
    }
    return found;
}

static void stay_under_limit(History *history, Moment now) {
    // Replaying must not lose the checkpoint that it started from.
    bool may_shorten =
        history->journal.position == history->journal.end && history->checkpoints[history->count - 1].moment == now;
    size_t limit = history->limit - history->limit / JOURNAL_SHARE;
    while (history->count > 1 && (history->count == MAX_CHECKPOINTS || history_bytes(history) > limit)) {
        unsigned index = may_shorten && journal_bytes(history) > history->limit / 2 ? 0 : least_useful(history, now);
        if (!index && !may_shorten && history->count < MAX_CHECKPOINTS) break;
        remove_checkpoint(history, index);
    }
    journal_forget_before(&history->journal, history->checkpoints[0].journal_position);
}

void history_record(History *history, Moment now, bool edited) {
    const Checkpoint *before = history_at_or_before(history, now);
    if (before && before->moment == now) return;
    unsigned index = before ? before - history->checkpoints + 1 : 0;
    int64_t start = time_now();
    history->journal_end = history->journal.end;
    Snapshot *snapshot = snapshot_take(history->machine, &history->failure);
    if (snapshot) {
        Checkpoint *place = &history->checkpoints[index];
        memmove(place + 1, place, (history->count++ - index) * sizeof *place);
        *place = (Checkpoint){now, snapshot, history->journal.position, .edited = edited};
        if (host_replayer(history->machine->host))
            place->replay_place = replayer_place(host_replayer(history->machine->host));
        stay_under_limit(history, now);
    } else if (edited || !history->count) {
        history_forget_all(history);
    }
    int64_t end = time_now(), fair = (end - start) * RUNNING_PER_SAVING;
    history->interval = fair > SHORTEST_INTERVAL ? fair : SHORTEST_INTERVAL;
    history->due = end + history->interval;
}

void history_forget_all(History *history) {
    history_forget_from(history, 0);
    journal_forget_before(&history->journal, history->journal.end);
    history->journal.broken = false;
}

void history_forget_from(History *history, Moment now) {
    while (history->count && history->checkpoints[history->count - 1].moment >= now)
        remove_checkpoint(history, history->count - 1);
    history->journal.end = history->journal_end = history->journal.position;
}

const Checkpoint *history_at_or_before(const History *history, Moment moment) {
    for (unsigned i = history->count; i-- > 0;)
        if (history->checkpoints[i].moment <= moment) return &history->checkpoints[i];
    return NULL;
}

const Checkpoint *history_edit_from(const History *history, Moment moment) {
    for (const Checkpoint *at = history->checkpoints; at < history->checkpoints + history->count; at++)
        if (at->edited && at->moment >= moment) return at;
    return NULL;
}

void history_restore(History *history, const Checkpoint *checkpoint) {
    snapshot_restore(history->machine, checkpoint->snapshot, &history->failure); // a failure halts the machine
    history->journal.position = checkpoint->journal_position;
    Replayer *replayer = host_replayer(history->machine->host);
    if (replayer) replayer_return_to(replayer, checkpoint->replay_place);
    history->due = time_now() + history->interval;
}
