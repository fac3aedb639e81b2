// What the files of the host layer share.
#pragma once

#include "sim/host/host.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>

enum { BILLION = 1000000000 };

// Whether reading or writing a file can wait, and for whom.
typedef enum Pace {
    PACE_UNKNOWN,
    PACE_IMMEDIATE,
    PACE_GUEST,
    PACE_OUTSIDE,
    PACE_STEADIED, // an inherited pipe whose short pauses are hidden from the guest
    PACE_STALLED,  // one that is in a long pause
} Pace;

typedef struct Descriptor {
    bool open, close_on_exec;
    uint8_t pace;
    short watched; // poll events that end a sleep
    int host;
} Descriptor;

typedef struct Turns {
    struct TurnLock *lock; // or NULL before the first fork
    bool held, stalled;
} Turns;

struct Host {
    bool owns_process;
    Turns turns;
    char *sysroot;
    const Image *program;
    struct Journal *journal;
    int directory; // the guest's working directory
    uint64_t deadline;
    int mailbox[2]; // a pipe of HostSignals, which also ends sleeps
    atomic_bool has_mail, interrupted;
    int descriptor_limit, descriptor_end; // none from the end on is open
    Descriptor descriptors[HOST_MAX_DESCRIPTORS];
};

static inline int64_t or_errno(int64_t result) { return result < 0 ? -errno : result; }

// descriptors.c: all but the first take and give the guest's numbers.
bool descriptors_inherit(Host *host, bool steady_pipes);
Descriptor *descriptor_find(Host *host, int64_t number);
int descriptor_add(Host *host, int host_descriptor, int64_t lowest, bool close_on_exec, Pace pace);
int descriptor_close(Host *host, int64_t number);
int descriptor_duplicate(Host *host, int64_t original, int64_t lowest, bool close_on_exec);
int descriptor_replace(Host *host, int64_t original, int64_t number, bool close_on_exec);
int descriptor_open(Host *host, int directory, const char *path, int flags, unsigned mode);
int descriptor_pipe(Host *host, int numbers[2], int flags);
int descriptor_close_on_exec(Host *host, int64_t number, int64_t setting);
void descriptors_close_for_exec(Host *host);

// paths.c
typedef struct HostPath {
    int directory;
    const char *path;
    char storage[PATH_MAX];
} HostPath;

int path_resolve(Host *host, const HostArg *arg, HostPath *resolved);
int directory_change(Host *host, int directory, const char *path);
int64_t directory_name(const Host *host, char *name, size_t size);

// waiting.c
bool mailbox_open(Host *host);
void mailbox_close(Host *host);
int64_t mailbox_take(Host *host, HostSignal *signal);
int64_t clock_read(int clock);
int64_t transfer_if_ready(Host *host, int64_t number, const HostArg *buffer);
int64_t poll_now(Host *host, struct pollfd *files, size_t count);
int64_t sleep_until_woken(Host *host, int64_t nanoseconds);

// turns.c
bool turns_prepare(Turns *turns);
void turns_take_next(Turns *turns);
void turns_leave(Turns *turns);
void turns_release(Turns *turns);

// processes.c
int64_t process_fork(Host *host);
int64_t process_execute(Host *host, int directory, const char *path, char **argv, char **envp, uint64_t ignored,
                        uint64_t blocked);
