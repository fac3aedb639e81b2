// The only way from a guest to the host. It looks like a Linux kernel with a descriptor table and a working directory
// of its own, and never blocks unless asked to sleep. Every argument says what it is, so that whatever stands in
// host_perform can confine a call's paths, or record and replay its results, without knowing the call.
#pragma once

#include "sim/host/calls.h"
#include "sim/host/interrupts.h"
#include "loader/open.h"

typedef struct HostOptions {
    const char *sysroot; // where absolute paths are looked for too, or NULL
    const char *sandbox; // the only folder that the guest sees, or NULL
    // The guest stands for the whole process: it takes over the inherited descriptors, and may fork, run host programs
    // and signal other processes. Otherwise it gets copies of the three standard streams.
    bool owns_process;
    bool steady_pipes; // makes transfers on inherited pipes independent of how fast the other end is
    uint64_t timeout;  // in nanoseconds from now, or 0
    unsigned max_open_files, max_processes;
    // By how much the guest may grow files. 0 stands for DEFAULT_SANDBOX_DISK in a sandbox, and for no limit outside.
    uint64_t max_disk_bytes;
    // At most one of these, which must outlast the host. They note or check the machine's count of packets.
    struct Recorder *recorder;
    struct Replayer *replayer;
    const uint64_t *packets;
    // Tells the user why a call was refused.
    void (*notify)(void *context, const char *text);
    void *context;
} HostOptions;

enum { DEFAULT_OPEN_FILES = 4096, MIN_OPEN_FILES = 3, MAX_OPEN_FILES = 1 << 16 };
enum { DEFAULT_PROCESSES = 256, MAX_PROCESSES = 1 << 15 };
#define DEFAULT_SANDBOX_DISK (1ULL << 30)

Host *host_create(const HostOptions *options, Failure *failure);
void host_destroy(Host *host);

// Gives the result, or -errno.
int64_t host_perform(Host *host, long call, const HostArg args[HOST_MAX_ARGS]);
#define host_call(host, call, ...) host_perform(host, call, (const HostArg[HOST_MAX_ARGS]){__VA_ARGS__})

// Opens a program by the guest's name for it. On failure, errno is what execve would say.
Image *host_open_image(Host *host, int directory, const char *path, Failure *failure);

// Opens the first program, or a file that is loaded with it, by the user's name for it.
Image *host_open_program(Host *host, const char *path, ImageUse use, Failure *failure);

struct Recorder *host_recorder(const Host *host); // or NULL
struct Replayer *host_replayer(const Host *host); // likewise
bool host_is_sandboxed(const Host *host);
const char *host_sysroot(const Host *host); // as the options gave it, or NULL
unsigned host_max_open_files(const Host *host);

// Names the file that /proc/self/exe stands for. The image must outlast its use.
void host_set_program(Host *host, const Image *program);

// Makes sleeps disregard the files that calls have so far found not ready.
void host_forget_watches(Host *host);

// Whether a sleep has ended early, or would, for a reason that the guest does not see.
bool host_timed_out(const Host *host);
bool host_take_interrupt(Host *host);
