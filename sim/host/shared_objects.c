#include "sim/host/shared_objects.h"

#include "base/record_locks.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIECE = 1 << 16, PATCH = 1 << 8 };

// Brings the copy up to date from `start` to `end`. With a writer, it records what differed, or else `everything`.
static void compare(SharedObject *object, unsigned number, uint64_t start, uint64_t end, RecordingWriter *writer,
                    bool everything) {
    struct stat status;
    if (writer && fstat(object->descriptor, &status) == 0 && (everything || (uint64_t)status.st_size != object->size))
        writer_begin_entry(writer, ENTRY_RESIZE, number, (int64_t)(object->size = status.st_size), 0);
    uint8_t bytes[PIECE];
    for (uint64_t at = start; at < end; at += PIECE) {
        size_t wanted = MIN(end - at, PIECE), step = everything ? PIECE : PATCH;
        ssize_t got = pread(object->descriptor, bytes, wanted, (off_t)at);
        size_t count = MAX(got, 0);
        uint8_t *copy = object->copy + (at - object->start);
        memset(bytes + count, 0, wanted - count); // what is cut off a file comes back as zeros
        for (size_t i = 0; i < wanted; i += step) {
            size_t size = MIN(wanted - i, step);
            if (!everything && !memcmp(copy + i, bytes + i, size)) continue;
            memcpy(copy + i, bytes + i, size);
            if (!writer || i >= count) continue;
            writer_begin_entry(writer, ENTRY_PATCH, number, (int64_t)(at + i), MIN(size, count - i));
            writer_add(writer, bytes + i, MIN(size, count - i));
        }
    }
}

static bool is_file_of(const SharedObject *object, const struct stat *status) {
    return object->copy && object->device == status->st_dev && object->inode == status->st_ino;
}

// The number of the object for a descriptor, or -1.
static int find(const SharedObjects *shared, int file) {
    struct stat status;
    if (!shared->count || file < 0 || fstat(file, &status) != 0) return -1;
    for (unsigned i = 0; i < shared->count; i++)
        if (is_file_of(&shared->objects[i], &status)) return (int)i;
    return -1;
}

static void forget(SharedObject *object) {
    if (object->copy) close_unless_locked(object->descriptor);
    free(object->copy);
    object->copy = NULL;
}

// The guest unmaps pages without a call, so the host's list of mappings has to tell.
static void forget_unmapped(SharedObjects *shared) {
    bool mapped[MAX_SHARED_OBJECTS] = {0};
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps) return;
    for (char line[2 * PATH_MAX]; fgets(line, sizeof line, maps);) {
        const char *field = line;
        for (int skipped = 0; skipped < 4; skipped++) field = strchrnul(field + !!*field, ' ');
        ino_t inode = strtoull(field, NULL, 10);
        for (unsigned i = 0; i < shared->count; i++) mapped[i] |= shared->objects[i].inode == inode;
    }
    fclose(maps);
    for (unsigned i = 0; i < shared->count; i++)
        if (!mapped[i]) forget(&shared->objects[i]);
}

// Takes over the descriptor. Gives the object's number, or -errno.
static int add(SharedObjects *shared, int descriptor, uint64_t start) {
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0) return -errno;
    unsigned number = 0;
    while (number < shared->count && shared->objects[number].copy) number++;
    uint8_t *copy = number < MAX_SHARED_OBJECTS ? malloc(1) : NULL;
    if (!copy) {
        close_unless_locked(descriptor);
        return number < MAX_SHARED_OBJECTS ? -ENOMEM : -EMFILE;
    }
    shared->objects[number] = (SharedObject){
        descriptor, .device = status.st_dev, .inode = status.st_ino, .start = start, .end = start, .copy = copy};
    shared->count = MAX(shared->count, number + 1);
    return (int)number;
}

// Makes the object cover a range too, and records what it gains.
static void widen(SharedObject *object, unsigned number, uint64_t start, uint64_t end, RecordingWriter *writer) {
    uint64_t lowest = MIN(start, object->start), highest = MAX(end, object->end);
    uint8_t *copy = calloc(highest - lowest, 1);
    if (!copy) {
        writer_fail(writer, ENOMEM);
        return;
    }
    memcpy(copy + (object->start - lowest), object->copy, object->end - object->start);
    free(object->copy);
    object->copy = copy;
    object->start = lowest;
    object->end = highest;
    // A replay that has gone back may hold later bytes of a file, so none is taken for granted.
    compare(object, number, start, end, writer, object->is_file);
}

// Anonymous memory moves to a file of ours, which can be read wherever the guest keeps it.
static int back_with_file(const HostArg *pages) {
    int file = memfd_create("shared", MFD_CLOEXEC);
    if (file < 0 || (ftruncate(file, pages->number) == 0 && mmap(pages->data, pages->number, PROT_READ | PROT_WRITE,
                                                                 MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED))
        return file;
    close(file);
    return -1;
}

static void note_mapping(SharedObjects *shared, RecordingWriter *writer, const HostArg *args, int file) {
    if (shared->count) forget_unmapped(shared);
    uint64_t start = file < 0 ? 0 : args[2].number;
    int number = find(shared, file);
    bool is_new = number < 0;
    if (is_new) number = add(shared, file < 0 ? back_with_file(args) : fcntl(file, F_DUPFD_CLOEXEC, 3), start);
    if (number < 0) {
        writer_fail(writer, -number);
        return;
    }
    SharedObject *object = &shared->objects[number];
    object->is_file = file >= 0;
    object->is_writable |= file < 0 || args[3].number;
    writer_begin_entry(writer, ENTRY_MAP, number, is_new, 0);
    widen(object, number, start, start + args[0].number, writer);
}

static bool lets_others_run(long call) {
    return call == HOST_SLEEP || call == HOST_TAKE_RUN_LOCK || call == HOST_STOP || call == HOST_FORK ||
           call == HOST_VFORK;
}

// What another process wrote to a mapping that we only read is looked for when we may have heard from it.
static bool brings_news(long call) { return call == SYS_waitid || call == HOST_READ || call == HOST_RECEIVE; }

static void compare_for(SharedObjects *shared, RecordingWriter *writer, long call, const HostArg *args, int file) {
    int changed = find(shared, file);
    bool truncates = call == HOST_OPEN && args[1].number & O_TRUNC;
    for (unsigned i = 0; i < shared->count; i++) {
        SharedObject *object = &shared->objects[i];
        bool may_change = (int)i == changed || (truncates && object->is_file) ||
                          (lets_others_run(call) && (object->is_file || shared->has_relatives)) ||
                          (brings_news(call) && shared->has_relatives && !object->is_writable);
        if (object->copy && may_change && (writer || object->is_writable))
            compare(object, i, object->start, object->end, writer, false);
    }
}

// The guest's own stores need no record, and must not hide a later one that puts the old value back.
void shared_before_call(SharedObjects *shared, long call, const HostArg *args, int file) {
    shared->has_relatives |= call == HOST_FORK || call == HOST_VFORK;
    if (!shared->exposed && call != HOST_SHARE_FILE) compare_for(shared, NULL, call, args, file);
}

void shared_after_call(SharedObjects *shared, RecordingWriter *writer, long call, const HostArg *args, int file) {
    if (call == HOST_SHARE_MEMORY || call == HOST_SHARE_FILE)
        note_mapping(shared, writer, args, file);
    else
        compare_for(shared, writer, call, args, file);
    for (unsigned i = 0; call == HOST_SHARE_MORE && i < shared->count; i++) {
        SharedObject *object = &shared->objects[i];
        if (object->copy && object->is_file) widen(object, i, object->start, object->end + args[0].number, writer);
    }
    if (lets_others_run(call))
        shared->exposed = shared->has_relatives && call != HOST_TAKE_RUN_LOCK && call != HOST_STOP;
}

void shared_release(SharedObjects *shared) {
    for (unsigned i = 0; i < shared->count; i++) forget(&shared->objects[i]);
}
