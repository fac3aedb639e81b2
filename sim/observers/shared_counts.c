#include "sim/observers/shared_counts.h"

#include <poll.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

enum { ROOM_FOR_PARTS = 1 << 30, GRACE_MILLISECONDS = 250 };

// Only the pages that are used take memory.
SharedCounts *shared_counts_create(bool holds_parts) {
    size_t size = holds_parts ? ROOM_FOR_PARTS : sizeof(SharedCounts);
    SharedCounts *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (shared == MAP_FAILED) return NULL;
    shared->used = sizeof *shared;
    shared->size = size;
    return shared;
}

void shared_counts_destroy(SharedCounts *shared) {
    if (shared) munmap(shared, shared->size);
}

bool shared_counts_add(SharedCounts *shared, const Text texts[PART_KINDS]) {
    size_t size = sizeof(Part);
    for (PartKind kind = 0; kind < PART_KINDS; kind++) size += texts[kind].size;
    size_t start = atomic_fetch_add(&shared->used, roundup(size, _Alignof(Part)));
    if (start + size > shared->size) return false;
    Part *part = (Part *)((char *)shared + start);
    char *end = (char *)(part + 1);
    for (PartKind kind = 0; kind < PART_KINDS; kind++) {
        part->texts[kind] = (Text){end, texts[kind].size};
        end = mempcpy(end, texts[kind].bytes, texts[kind].size);
    }
    while (!atomic_compare_exchange_weak(&shared->parts, &part->next, part)) continue;
    return true;
}

bool shared_counts_await(const SharedCounts *shared) {
    for (int waited = 0; shared->unfinished && waited < GRACE_MILLISECONDS; waited++) poll(NULL, 0, 1);
    return !shared->unfinished;
}
