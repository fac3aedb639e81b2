// The host layer's state, which its modules share.
#pragma once

#include "sim/host/calls.h"
#include "sim/host/file_views.h"
#include "sim/host/run_lock.h"
#include "base/host_clock.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <time.h>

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
    bool open : 1, close_on_exec : 1;
    bool foreign : 1;          // from outside the sandbox, or from the sysroot: the guest may use it, but not alter it
    bool counter : 1;          // an eventfd
    bool pipe : 1, socket : 1; // known once the pace is
    uint8_t stream : 2;        // 1 or 2 if it leads to the standard output or error that the guest started with
    uint8_t pace;
    short watched; // poll events that end a sleep
    int host;
    int64_t label;
} Descriptor;

// What a process tells its relatives.
typedef struct Notes {
    _Atomic int32_t blocker;        // the process whose record lock it last waited for
    _Atomic int64_t since, refused; // when that wait began, and when it last asked for the lock
    _Atomic uint32_t will_bytes;
    char will[WILL_BYTES];
} Notes;

typedef struct ProcessTable {
    _Atomic uint64_t *members; // in memory that they share, or NULL before the first fork
    Notes *notes;              // of each member
    unsigned size, own;
    int lifeline[2]; // a pipe whose end kills the sandbox's other processes
} ProcessTable;

typedef struct SpareTable {
    Descriptor *descriptors; // or NULL
    int descriptor_end;
    bool has_directory, directory_is_foreign;
    int directory;
} SpareTable;

typedef struct Sysroot {
    const char *given; // the user's name for it
    char *name;        // or NULL if there is none
    char *writable;    // the folder in it where the guest started, or NULL
} Sysroot;

struct Host {
    bool owns_process;
    bool forked;   // it is not the guest's first process
    bool watched;  // it has started a watchdog
    bool may_lock; // it may hold record locks
    RunLock run_lock, disk_lock;
    struct Disk *disk; // or NULL if there is no limit
    FileViews views;
    SpareTable spares[SPARE_TABLES];
    int vfork_channel[2]; // from a child, and to the parent; or -1
    ProcessTable processes;
    void (*notify)(void *context, const char *text);
    void *context;
    Sysroot sysroot;
    struct Sandbox *sandbox; // or NULL
    int program;             // the descriptor of the guest's file, or -1
    struct Journal *journal;
    struct Recorder *recorder;
    struct Replayer *replayer;
    bool is_sandboxed; // or was, in the run that is replayed
    int directory;     // the guest's working directory
    bool directory_is_foreign;
    unsigned umask;      // if it does not own the process
    uint32_t limits_set; // bit n: the guest has set limits[n]
    uint64_t limits[RLIM_NLIMITS];
    uint64_t deadline;
    bool has_alarm;
    timer_t alarm;
    int signal_pipe[2]; // carries HostSignals, and so also ends sleeps
    atomic_bool has_signals, interrupted;
    int descriptor_room, descriptor_limit; // the user's limit, and the guest's own
    int host_descriptor_limit;             // from here on, the host's numbers are kept for the simulator
    int descriptor_end;                    // none from here on is open, or even cleared
    Descriptor descriptors[];
};

static inline int64_t or_errno(int64_t result) { return result < 0 ? -errno : result; }

static inline bool deadline_passed(const Host *host) {
    return host->deadline && (uint64_t)host_nanoseconds(CLOCK_MONOTONIC) >= host->deadline;
}

__attribute__((format(printf, 2, 3))) void host_notice(Host *host, const char *format, ...);

void close_pair(int ends[2]); // those that are not -1, which they become
