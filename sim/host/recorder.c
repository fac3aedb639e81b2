#include "sim/host/recorder.h"

#include "sim/host/descriptors.h"
#include "sim/host/shared_objects.h"
#include "loader/debug_link.h"
#include "base/array.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FLUSH_INTERVAL = NANOSECONDS / 10 }; // no more than this is lost to SIGKILL

typedef struct KnownImage {
    struct stat status;
    uint64_t position;
} KnownImage;

struct Recorder {
    bool published;
    uint32_t empty_polls;
    int64_t flush_time;
    _Atomic uint32_t *fork_count; // common to all the processes
    uint32_t next_child;
    KnownImage *images;
    size_t image_count, image_room;
    SharedObjects shared;
    RecordingWriter writer;
};

Recorder *recorder_create(const char *path, const char *settings, size_t size, Urgency *is_urgent, Failure *failure) {
    static const uint64_t no_packets;
    Recorder *recorder = calloc(1, sizeof *recorder);
    if (!recorder) fail(failure, FAILURE_SIMULATOR, "out of memory");
    if (!recorder || !output_open(&recorder->writer.output, path, is_urgent, failure)) {
        free(recorder);
        return NULL;
    }
    RecordingWriter *writer = &recorder->writer;
    RecordingHeader header = recording_header();
    setvbuf(writer->output.stream, NULL, _IONBF, 0);
    fwrite(&header, sizeof header, 1, writer->output.stream);
    writer->packets = &no_packets;
    writer_begin_entry(writer, ENTRY_SETTINGS, 0, 0, size);
    writer_add(writer, settings, size);
    return recorder;
}

void recorder_destroy(Recorder *recorder) {
    if (!recorder) return;
    output_close(&recorder->writer.output, recorder->published, &(Failure){0});
    shared_release(&recorder->shared);
    if (recorder->fork_count) munmap((void *)recorder->fork_count, sizeof *recorder->fork_count);
    free(recorder->images);
    free(recorder);
}

bool recorder_publish(Recorder *recorder, Failure *failure) {
    writer_flush(&recorder->writer);
    return recorder->published = output_share(&recorder->writer.output, failure);
}

bool recorder_finish(Recorder *recorder, Ending ending, Failure *failure) {
    writer_add_block(&recorder->writer, BLOCK_ENDING, &ending, sizeof ending);
    return output_flush(&recorder->writer.output, failure);
}

void recorder_count_with(Recorder *recorder, const uint64_t *packets) { recorder->writer.packets = packets; }

// Programs.

static const KnownImage *find_image(const Recorder *recorder, const struct stat *status) {
    for (size_t i = 0; i < recorder->image_count; i++) {
        const struct stat *known = &recorder->images[i].status;
        if (known->st_dev == status->st_dev && known->st_ino == status->st_ino && known->st_size == status->st_size &&
            !memcmp(&known->st_ctim, &status->st_ctim, sizeof known->st_ctim))
            return &recorder->images[i];
    }
    return NULL;
}

static void add_new_image(Recorder *recorder, Image *image, const struct stat *status) {
    RecordingWriter *writer = &recorder->writer;
    const Image *debug_file = image_debug_file(image);
    struct stat debug_status = {0};
    if (debug_file != image) fstat(debug_file->descriptor, &debug_status);
    if (ARRAY_RESERVE(recorder->images, recorder->image_count + 1, &recorder->image_room))
        recorder->images[recorder->image_count++] = (KnownImage){*status, writer->position};
    writer_begin_entry(writer, ENTRY_IMAGE, 0, status->st_size, status->st_size + debug_status.st_size);
    writer_add_file(writer, image->descriptor, status->st_size);
    writer_add_file(writer, debug_file->descriptor, debug_status.st_size);
}

void recorder_add_image(Recorder *recorder, Image *image, const Failure *failure) {
    RecordingWriter *writer = &recorder->writer;
    int error = errno;
    struct stat status;
    const KnownImage *known;
    if (!image) {
        writer_begin_entry(writer, ENTRY_IMAGE, failure->kind, -error, strlen(failure->text));
        writer_add(writer, failure->text, strlen(failure->text));
    } else if (fstat(image->descriptor, &status) != 0) {
        writer_fail(writer, errno);
    } else if ((known = find_image(recorder, &status))) {
        writer_begin_entry(writer, ENTRY_SAME_IMAGE, 0, (int64_t)known->position, 0);
    } else {
        add_new_image(recorder, image, &status);
    }
    recorder->empty_polls = 0;
    errno = error;
}

// Calls.

static bool forks(long call) { return call == HOST_FORK || call == HOST_VFORK; }

// The one that the call writes to or maps, or NULL.
static const Descriptor *subject_of(const Host *host, long call, const HostArg *args) {
    switch (call) {
    case HOST_WRITE:
    case HOST_TRUNCATE:
    case SYS_pwrite64:
    case SYS_ftruncate:
    case SYS_fallocate: return descriptor_find(host, args[0].number);
    case HOST_SHARE_FILE: return descriptor_find(host, args[1].number);
    case SYS_copy_file_range: return descriptor_find(host, args[2].number);
    default: return NULL;
    }
}

static void number_child(Recorder *recorder) {
    void *count =
        (void *)recorder->fork_count
            ?: mmap(NULL, sizeof *recorder->fork_count, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (count == MAP_FAILED) {
        writer_fail(&recorder->writer, errno);
        return;
    }
    recorder->fork_count = count;
    recorder->next_child = ++*recorder->fork_count;
}

void recorder_before_call(Host *host, long call, const HostArg *args) {
    Recorder *recorder = host->recorder;
    RecordingWriter *writer = &recorder->writer;
    const Descriptor *subject = subject_of(host, call, args);
    shared_before_call(&recorder->shared, call, args, subject ? subject->host : -1);
    // It writes only some fields, and the rest would be whatever the simulator's stack held.
    for (int i = 0; call == SYS_waitid && i < HOST_MAX_ARGS; i++)
        if (args[i].kind == HOST_ARG_OUT) memset(args[i].data, 0, args[i].number);
    if (forks(call)) number_child(recorder);
    if (forks(call) || call == HOST_SLEEP || call == HOST_STOP || call == SYS_kill) writer_flush(writer);
    if (call == HOST_EXECUTE)
        writer_add_block(writer, BLOCK_ENDING, &(Ending){ENDING_HOST_PROGRAM, .packets = *writer->packets},
                         sizeof(Ending));
}

// A replay of the parent does not run its children, so what they print is kept, in order with what it prints itself.
static void note_output(Recorder *recorder, int stream, const void *bytes, size_t size) {
    RecordingWriter *writer = &recorder->writer;
    writer_begin_entry(writer, ENTRY_ECHO, 0, stream, 0);
    if (recorder->fork_count) writer_flush(writer);
    if (writer->process) writer_add_block(writer, stream == STDOUT_FILENO ? BLOCK_OUTPUT : BLOCK_ERRORS, bytes, size);
}

void recorder_after_call(Host *host, long call, const HostArg *args, int64_t result) {
    Recorder *recorder = host->recorder;
    RecordingWriter *writer = &recorder->writer;
    bool polls = call == HOST_TAKE_SIGNAL;
    int64_t now = polls ? host_nanoseconds(CLOCK_MONOTONIC_COARSE) : 0;
    bool is_due = polls && now >= recorder->flush_time;
    if (polls && !result && !is_due) {
        recorder->empty_polls++;
        return;
    }
    if (forks(call) && result == 0) {
        Birth birth = {writer->process, writer->position};
        writer->process = recorder->next_child;
        writer_add_block(writer, BLOCK_BIRTH, &birth, sizeof birth);
    }
    size_t size = 0;
    for (int i = 0; i < HOST_MAX_ARGS; i++) size += recorded_bytes(&args[i], result);
    writer_begin_entry(writer, call, polls ? recorder->empty_polls : arguments_digest(args), result, size);
    for (int i = 0; i < HOST_MAX_ARGS; i++) writer_add(writer, args[i].data, recorded_bytes(&args[i], result));
    recorder->empty_polls = 0;
    const Descriptor *subject = subject_of(host, call, args);
    if (result >= 0) shared_after_call(&recorder->shared, writer, call, args, subject ? subject->host : -1);
    if (call == HOST_WRITE && result > 0 && subject && subject->stream)
        note_output(recorder, subject->stream, args[1].data, result);
    if (is_due) recorder->flush_time = now + FLUSH_INTERVAL;
    if (is_due || call == HOST_EXECUTE) writer_flush(writer);
}
