// Any file must be refused in a line that names it, or else replays alike on two engines and leaves the host alone.
#include "tests/fuzz/grammar.h"
#include "tests/fuzz/harness.h"
#include "tests/fuzz/require.h"
#include "tests/unit/random.h"
#include "cli/recorded_settings.h"
#include "sim/core/report.h"
#include "sim/host/replayer.h"

#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum { MAX_PACKETS = 20000, MAX_REPLAY_MEMORY = 32 << 20 };

// Gives a digest of how it ended, or 0 if it did not start.
static uint64_t run(MachineOptions *options) {
    Failure failure;
    options->core.max_memory = MAX_REPLAY_MEMORY;
    Machine *machine = machine_create(options, &failure);
    if (!machine) return 0;
    MachineHalt halt = machine_run(machine, MAX_PACKETS);
    report_halt(machine, halt, stdout);
    replayer_print_rest(options->host.replayer);
    uint64_t digest = machine_digest(machine) * 31 + halt.kind + replayer_place(options->host.replayer).position;
    machine_destroy(machine);
    return digest;
}

static uint64_t replay(const char *path, uint32_t process, EngineKind engine) {
    Failure failure;
    MachineOptions options = {.core = {.engine = {.kind = engine, .level = host_best_level()}, .notices = stdout},
                              .host = {.owns_process = true, .replayer = replayer_open(path, process, &failure)}};
    size_t size;
    const char *settings = options.host.replayer ? replayer_settings(options.host.replayer, &size) : NULL;
    bool accepted = settings && settings_read(&options, settings, size, path, &failure);
    if (!accepted)
        REQUIRE(failure.kind == FAILURE_SIMULATOR && !strncmp(failure.text, path, strlen(path)) &&
                !strchr(failure.text, '\n'));
    uint64_t digest = accepted ? run(&options) : 0;
    free((void *)options.core.arguments);
    replayer_close(options.host.replayer);
    return digest;
}

static int lowest_free_descriptor(void) {
    int descriptor = memfd_create("probe", 0);
    close(descriptor);
    return descriptor;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static int changes; // in the working directory, where the recorded programs' relative paths lead
    if (!changes) {
        changes = inotify_init1(IN_NONBLOCK);
        REQUIRE(inotify_add_watch(changes, ".", IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB) >= 0);
    }
    int file = memfd_create("recording", 0), spare = lowest_free_descriptor();
    pid_t self = getpid();
    REQUIRE(write(file, data, size) == (ssize_t)size);
    DescriptorPath path = descriptor_path(file);
    REQUIRE(replay(path.text, 0, ENGINE_REFERENCE) == replay(path.text, 0, ENGINE_INTERP));
    replay(path.text, 1, ENGINE_INTERP);
    char event[sizeof(struct inotify_event) + NAME_MAX + 1];
    REQUIRE(getpid() == self && lowest_free_descriptor() == spare && read(changes, event, sizeof event) < 0);
    close(file);
    return 0;
}

static void mend_checksums(uint8_t *data, size_t size) {
    BlockHeader header;
    for (size_t at = sizeof(RecordingHeader); at + sizeof header <= size; at += sizeof header + header.size) {
        memcpy(&header, data + at, sizeof header);
        if (header.size > size - at - sizeof header) return;
        header = block_header(header.kind, header.process, data + at + sizeof header, header.size);
        memcpy(data + at, &header, sizeof header);
    }
}

// Mostly changes a few bytes outside the program, which is the loader's business, and then mends the checksums.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    enum { WINDOW = 8, TRIES = 1000 };
    Random random = {seed};
    const uint8_t *program = memmem(data, size, "\177ELF", 4);
    RecordedEntry image = {0};
    size_t start = program ? (size_t)(program - data) : 0;
    if (start >= sizeof image) memcpy(&image, program - sizeof image, sizeof image);
    if (!image.size || random_one_in(&random, 20)) {
        size = LLVMFuzzerMutate(data, size, room);
    } else {
        size_t skipped = MIN(image.size, size - start), at = 0;
        for (int tries = 0; tries < TRIES && (!tries || !data[at]); tries++) { // a mapped page is mostly zeros
            at = random_below(&random, size - skipped);
            if (at >= start) at += skipped;
        }
        at -= random_below(&random, MIN(at, WINDOW) + 1);
        size_t length = 1 + random_below(&random, MIN(size - at, WINDOW));
        LLVMFuzzerMutate(data + at, length, length);
    }
    if (!random_one_in(&random, 50)) mend_checksums(data, size);
    return size;
}
