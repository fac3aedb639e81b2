// The only way from a guest to the host. It looks like a Linux kernel with a descriptor table and a working directory
// of its own, and never blocks unless asked to sleep. Every argument says what it is, so that whatever stands in
// host_perform can confine a call's paths, or record and replay its results, without knowing the call.
#pragma once

#include "loader/image.h"

#include <string.h>
#include <sys/syscall.h>

typedef struct Host Host;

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
    // Tells the user why a call was refused.
    void (*notify)(void *context, const char *text);
    void *context;
} HostOptions;

enum { DEFAULT_OPEN_FILES = 4096, MIN_OPEN_FILES = 3, MAX_OPEN_FILES = 1 << 16 };
enum { DEFAULT_PROCESSES = 256, MAX_PROCESSES = 1 << 15 };
#define DEFAULT_SANDBOX_DISK (1ULL << 30)

Host *host_create(const HostOptions *options, Failure *failure);
void host_destroy(Host *host);

typedef enum HostArgKind {
    HOST_ARG_NUMBER,
    HOST_ARG_DESCRIPTOR,
    HOST_ARG_PATH,   // stands for two arguments: a directory's descriptor and a path from there
    HOST_ARG_ENTRY,  // the same, where a symbolic link at the end is not followed
    HOST_ARG_IN,     // bytes that the call reads
    HOST_ARG_OUT,    // bytes that it may read and write
    HOST_ARG_FILLED, // bytes of which it writes as many as its result says
} HostArgKind;

typedef struct HostArg {
    HostArgKind kind;
    int64_t number; // or the descriptor, or the size of the data
    void *data;
} HostArg;

static inline HostArg arg_number(int64_t number) { return (HostArg){HOST_ARG_NUMBER, number, NULL}; }
static inline HostArg arg_descriptor(int descriptor) { return (HostArg){HOST_ARG_DESCRIPTOR, descriptor, NULL}; }
static inline HostArg arg_in(const void *data, int64_t size) { return (HostArg){HOST_ARG_IN, size, (void *)data}; }
static inline HostArg arg_text(const char *text) { return arg_in(text, (int64_t)strlen(text) + 1); }
static inline HostArg arg_out(void *data, int64_t size) { return (HostArg){HOST_ARG_OUT, size, data}; }
static inline HostArg arg_filled(void *data, int64_t size) { return (HostArg){HOST_ARG_FILLED, size, data}; }
static inline HostArg arg_path(int directory, const char *path, bool follow) {
    return (HostArg){follow ? HOST_ARG_PATH : HOST_ARG_ENTRY, directory, (void *)path};
}

// A call is one of these, or the SYS_ number of one that neither blocks nor makes or drops a descriptor.
enum {
    HOST_OPEN = 0x10000,   // (path, flags, mode)
    HOST_CLOSE,            // (number)
    HOST_DUPLICATE,        // (descriptor, lowest new number, close on exec)
    HOST_REPLACE,          // (descriptor, new number, close on exec)
    HOST_CLOSE_ON_EXEC,    // (number, new setting or -1): gives the old one
    HOST_CLOSE_FOR_EXEC,   // ()
    HOST_LIMIT,            // (RLIMIT_ number, value): sets one of the guest's, if it is about files or processor time
    HOST_PIPE,             // (out int[2], flags)
    HOST_EVENT_FILE,       // (count, flags)
    HOST_MEMORY_FILE,      // (in name, flags)
    HOST_READ,             // (number, filled): may give HOST_NOT_READY
    HOST_WRITE,            // (number, in): likewise, and may be partial
    HOST_POLL,             // (out struct pollfd[]): does not wait
    HOST_SLEEP,            // (nanoseconds or a HOST_SLEEP_ value): gives 0 when the time is over, or 1 if woken
    HOST_TAKE_SIGNAL,      // (filled HostSignal)
    HOST_CLOCK,            // (clock): gives nanoseconds
    HOST_CHANGE_DIRECTORY, // (path)
    HOST_GET_DIRECTORY,    // (filled): counts the final NUL
    HOST_SHARE_MEMORY,     // (in pages from memory_share): makes them common to the processes that fork
    HOST_SHARE_FILE,       // (out pages from memory_share, descriptor, offset, writable)
    HOST_TAKE_TURN,        // (): waits until the related processes that make this call have had their turns, or sleep
    HOST_FORK,             // ()
    HOST_EXECUTE,          // (path, in argv, in envp, ignored signals, blocked signals): becomes a host program
};

// The call has done nothing. Like a poll that finds nothing, it makes sleeps end when the file is ready.
enum { HOST_NOT_READY = -0x1000 };

enum {
    HOST_SLEEP_FOREVER = -1,
    HOST_SLEEP_FOR_FILES = -2, // gives -EDEADLK if only the guest itself could make them ready
};

enum { HOST_MAX_ARGS = 6 };

// Gives the result, or -errno.
int64_t host_perform(Host *host, long call, const HostArg args[HOST_MAX_ARGS]);
#define host_call(host, call, ...) host_perform(host, call, (const HostArg[HOST_MAX_ARGS]){__VA_ARGS__})

// A path that leads to a descriptor's file.
typedef struct DescriptorPath {
    char text[32];
} DescriptorPath;

DescriptorPath descriptor_path(int descriptor);

// Opens a program by the guest's name for it. On failure, errno is what execve would say.
Image *host_open_image(Host *host, int directory, const char *path, Failure *failure);

// Whether a file of the host's, or its folder, lies in the guest's sandbox. There must be one.
bool host_sandbox_holds(const Host *host, const char *path);

// Names the file that /proc/self/exe stands for. The image must outlast its use.
void host_set_program(Host *host, const Image *program);

// Makes sleeps disregard the files that calls have so far found not ready.
void host_forget_watches(Host *host);

// Whether a sleep has ended early, or would, for a reason that the guest does not see.
bool host_timed_out(const Host *host);
bool host_take_interrupt(Host *host);

typedef struct HostSignal {
    int32_t number, code;
    int32_t process, user; // of the sender
    int32_t value;         // or a child's status
} HostSignal;

// These two end a sleep. They may be called from a signal handler or from another thread.
void host_post_signal(Host *host, const HostSignal *signal);
void host_interrupt(Host *host);
