#include "sim/host/replayer.h"

#include "sim/host/extraction.h"
#include "sim/host/plausible.h"
#include "sim/host/state.h"
#include "loader/debug_link.h"
#include "loader/open.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

struct Replayer {
    Recording recording;
    const Host *host;
    const char *folder; // for copies of the programs, or NULL
    const uint64_t *packets;
    ReplayPlace place;
    uint64_t furthest;               // position: nothing before it is printed again
    size_t next_output;              // of the children's
    int objects[MAX_SHARED_OBJECTS]; // files in memory that stand for what was shared, or 0
};

Replayer *replayer_open(const char *path, uint32_t process, Failure *failure) {
    Replayer *replayer = calloc(1, sizeof *replayer);
    if (!replayer) fail(failure, FAILURE_SIMULATOR, "out of memory");
    if (!replayer || !recording_read(&replayer->recording, path, process, failure)) {
        replayer_close(replayer);
        return NULL;
    }
    size_t size;
    replayer_settings(replayer, &size);
    replayer->place.position = sizeof(RecordedEntry) + size;
    return replayer;
}

void replayer_close(Replayer *replayer) {
    if (!replayer) return;
    for (unsigned i = 0; i < MAX_SHARED_OBJECTS; i++)
        if (replayer->objects[i] > 0) close(replayer->objects[i]);
    recording_release(&replayer->recording);
    free(replayer);
}

static const uint8_t *data_at(const Replayer *replayer, uint64_t position) {
    return replayer->recording.entries.data + position + sizeof(RecordedEntry);
}

const Recording *replayer_recording(const Replayer *replayer) { return &replayer->recording; }

const char *replayer_settings(const Replayer *replayer, size_t *size) {
    RecordedEntry entry = {0};
    recording_entry_at(&replayer->recording, 0, &entry);
    *size = entry.size;
    return (const char *)data_at(replayer, 0);
}

void replayer_count_with(Replayer *replayer, Host *host, const uint64_t *packets) {
    replayer->host = host;
    replayer->packets = packets;
}

// Where it is.

ReplayPlace replayer_place(const Replayer *replayer) { return replayer->place; }
void replayer_return_to(Replayer *replayer, ReplayPlace place) { replayer->place = place; }

static bool peek(const Replayer *replayer, RecordedEntry *entry) {
    return recording_entry_at(&replayer->recording, replayer->place.position, entry);
}

ReplayState replayer_state(const Replayer *replayer) {
    const Ending *ending = &replayer->recording.ending;
    RecordedEntry next;
    if (replayer->place.state) return replayer->place.state;
    if (*replayer->packets > ending->packets) return REPLAY_DIVERGED;
    if (peek(replayer, &next)) return *replayer->packets > next.packet ? REPLAY_DIVERGED : REPLAY_GOING;
    return ending->kind != ENDING_OWN && *replayer->packets == ending->packets ? REPLAY_OVER : REPLAY_GOING;
}

const char *replayer_stop_reason(const Replayer *replayer) {
    static const char *const endings[] = {
        [ENDING_UNKNOWN] = "the recording is cut short",
        [ENDING_PACKET_LIMIT] = "stopped by the packet limit",
        [ENDING_TIME_LIMIT] = "stopped by the time limit",
        [ENDING_HOST_PROGRAM] = "the recording ends with the execve of a host program",
    };
    ReplayState state = replayer_state(replayer);
    if (state == REPLAY_DIVERGED) return "the run has left its recording";
    return state == REPLAY_OVER ? endings[replayer->recording.ending.kind] : NULL;
}

// A fault needs one more attempt than there were packets. Where a limit struck, no attempt may follow.
uint64_t replayer_packets_left(const Replayer *replayer) {
    const Ending *ending = &replayer->recording.ending;
    if (replayer_state(replayer) != REPLAY_GOING) return 0;
    return MAX(ending->packets - *replayer->packets + (ending->kind == ENDING_OWN), 1);
}

static int64_t stop(Replayer *replayer, ReplayState state) {
    replayer->place.state = state;
    return -EIO;
}

static int64_t lack_answer(Replayer *replayer) {
    return stop(replayer, replayer_state(replayer) == REPLAY_OVER ? REPLAY_OVER : REPLAY_DIVERGED);
}

// What it prints.

static void print(const Replayer *replayer, int stream, const uint8_t *bytes, size_t size) {
    while (size && !replayer->host->interrupted && !deadline_passed(replayer->host)) {
        if (poll(&(struct pollfd){stream, POLLOUT, 0}, 1, 100) <= 0) continue;
        ssize_t count = write(stream, bytes, MIN(size, PIPE_BUF));
        if (count < 0 && errno != EINTR && errno != EAGAIN) return;
        if (count > 0) bytes += count, size -= count;
    }
}

static void print_for_children(Replayer *replayer, uint64_t position) {
    const Recording *recording = &replayer->recording;
    for (; replayer->next_output < recording->output_count; replayer->next_output++) {
        const ChildOutput *output = &recording->outputs[replayer->next_output];
        if (output->position > position) break;
        if (output->size) print(replayer, output->stream, recording->printed.data + output->start, output->size);
    }
}

void replayer_print_rest(Replayer *replayer) { print_for_children(replayer, UINT64_MAX); }

// Calls.

static bool map_object(int *object, bool is_new, long call, const HostArg *args) {
    if (call != HOST_SHARE_MEMORY && call != HOST_SHARE_FILE) return false;
    if (is_new && *object > 0) close(*object);
    if (is_new) *object = memfd_create("shared", MFD_CLOEXEC);
    return *object > 0 && mmap(args[0].data, args[0].number, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, *object,
                               call == HOST_SHARE_FILE ? args[2].number : 0) != MAP_FAILED;
}

static bool apply_effect(Replayer *replayer, const RecordedEntry *effect, const RecordedEntry *cause,
                         const HostArg *args) {
    if (effect->detail >= MAX_SHARED_OBJECTS) return false;
    int *object = &replayer->objects[effect->detail];
    const uint8_t *bytes = data_at(replayer, replayer->place.position);
    switch (effect->call) {
    case ENTRY_MAP: return map_object(object, effect->result, cause->call, args);
    case ENTRY_RESIZE: return *object > 0 && ftruncate(*object, effect->result) == 0;
    case ENTRY_PATCH:
        return *object > 0 && pwrite(*object, bytes, effect->size, effect->result) == (ssize_t)effect->size;
    case ENTRY_ECHO:
        if (cause->call != HOST_WRITE || cause->result < 0) return false;
        if (replayer->place.position >= replayer->furthest)
            print(replayer, effect->result == STDOUT_FILENO ? STDOUT_FILENO : STDERR_FILENO, args[1].data,
                  cause->result);
        return true;
    default: return false;
    }
}

static void pass(Replayer *replayer, const RecordedEntry *entry) {
    replayer->place.position += sizeof *entry + entry->size;
    replayer->place.empty_polls = 0;
    replayer->furthest = MAX(replayer->furthest, replayer->place.position);
}

static bool is_answer(const Replayer *replayer, const RecordedEntry *entry, long call, const HostArg *args) {
    uint64_t size = 0;
    for (int i = 0; i < HOST_MAX_ARGS; i++) size += recorded_bytes(&args[i], entry->result);
    return entry->call == call && entry->packet == *replayer->packets && entry->size == size &&
           (call == HOST_TAKE_SIGNAL || entry->detail == arguments_digest(args)) &&
           answer_is_plausible(call, args, entry->result, data_at(replayer, replayer->place.position));
}

int64_t replayer_answer(Replayer *replayer, long call, const HostArg *args) {
    if (replayer->place.state) return -EIO;
    RecordedEntry entry;
    bool has_entry = peek(replayer, &entry);
    if (call == HOST_TAKE_SIGNAL && !(has_entry && entry.call == call && entry.detail == replayer->place.empty_polls)) {
        replayer->place.empty_polls++;
        return 0;
    }
    if (!has_entry || !is_answer(replayer, &entry, call, args)) return lack_answer(replayer);
    print_for_children(replayer, replayer->place.position);
    const uint8_t *next = data_at(replayer, replayer->place.position);
    for (int i = 0; i < HOST_MAX_ARGS; i++) {
        size_t size = recorded_bytes(&args[i], entry.result);
        if (size) memcpy(args[i].data, next, size);
        next += size;
    }
    pass(replayer, &entry);
    for (RecordedEntry effect; peek(replayer, &effect) && effect.call <= ENTRY_MAP; pass(replayer, &effect))
        if (!apply_effect(replayer, &effect, &entry, args)) return stop(replayer, REPLAY_DIVERGED);
    return entry.result;
}

// Programs.

void replayer_extract_to(Replayer *replayer, const char *folder) { replayer->folder = folder; }

// The copy takes the place of the file in memory, so that the remote stub can tell a debugger where it is.
static bool extract(const Replayer *replayer, Image *image, const char *suffix, const uint8_t *bytes, size_t size,
                    Failure *failure) {
    char path[PATH_MAX], text[PATH_MAX + 32];
    int file = extract_file(replayer->folder, image->path, suffix, bytes, size, path);
    if (file < 0) return fail(failure, FAILURE_SIMULATOR, "cannot write %s: %s", path, strerror(errno));
    if (!*suffix) dup3(file, image->descriptor, O_CLOEXEC);
    close(file);
    snprintf(text, sizeof text, "extracted %s", path);
    replayer->host->notify(replayer->host->context, text);
    return true;
}

static Image *unpack_image(const Replayer *replayer, const RecordedEntry *entry, const uint8_t *bytes, const char *path,
                           ImageUse use, Failure *failure) {
    int file = file_in_memory(bytes, entry->result);
    if (file < 0)
        fail(failure, FAILURE_SIMULATOR, "%s: cannot take it out of the recording: %s", path, strerror(errno));
    Image *image = file < 0 ? NULL : image_adopt(file, path, use, failure);
    size_t rest = entry->size - entry->result;
    int debug_file = image && rest ? file_in_memory(bytes + entry->result, rest) : -1;
    if (debug_file >= 0) {
        image_use_debug_file(image, descriptor_path(debug_file).text);
        close(debug_file);
    }
    if (image && replayer->folder &&
        (!extract(replayer, image, "", bytes, entry->result, failure) ||
         (rest && !extract(replayer, image, ".debug", bytes + entry->result, rest, failure)))) {
        image_close(image);
        image = NULL;
    }
    errno = ENOEXEC;
    return image;
}

Image *replayer_open_image(Replayer *replayer, const char *path, ImageUse use, Failure *failure) {
    RecordedEntry entry, source = {0};
    uint64_t position = replayer->place.position;
    bool found = !replayer->place.state && peek(replayer, &entry) && entry.packet == *replayer->packets;
    if (found && entry.call == ENTRY_SAME_IMAGE) position = entry.result;
    if (!found || !recording_entry_at(&replayer->recording, position, &source) || source.call != ENTRY_IMAGE ||
        source.result > (int64_t)source.size || source.result <= HOST_NOT_READY) {
        lack_answer(replayer);
        fail(failure, FAILURE_SIMULATOR, "%s: the recording does not hold it", path);
        errno = EIO;
        return NULL;
    }
    pass(replayer, &entry);
    if (source.result >= 0) return unpack_image(replayer, &source, data_at(replayer, position), path, use, failure);
    fail(failure, source.detail == FAILURE_SIMULATOR ? FAILURE_SIMULATOR : FAILURE_NOT_LOADABLE, "%.*s",
         (int)MIN(source.size, sizeof failure->text), (const char *)data_at(replayer, position));
    errno = (int)-source.result;
    return NULL;
}
