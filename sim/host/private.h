// What the files of the host layer share.
#pragma once

#include "sim/host/host.h"
#include "base/host_clock.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <time.h>

enum { MAX_LINKS = 40 };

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
    bool foreign : 1; // a sandboxed guest may use its file, but not alter it
    bool counter : 1; // an eventfd
    uint8_t pace;
    short watched; // poll events that end a sleep
    int host;
} Descriptor;

typedef struct Turns {
    struct TurnLock *lock; // or NULL before the first fork
    bool held, stalled;
} Turns;

typedef struct Family {
    _Atomic uint64_t *members; // in memory that they share, or NULL before the first fork
    unsigned size;
    int lifeline[2];
} Family;

struct Host {
    bool owns_process;
    Turns turns;
    Family family;
    void (*notify)(void *context, const char *text);
    void *context;
    char *sysroot;
    struct Sandbox *sandbox; // or NULL
    const Image *program;
    struct Journal *journal;
    int directory;                             // the guest's working directory
    unsigned umask;                            // if it does not own the process
    uint64_t file_size_limit, processor_limit; // the guest's own
    uint64_t deadline;
    bool has_alarm;
    timer_t alarm;
    int mailbox[2]; // a pipe of HostSignals, which also ends sleeps
    atomic_bool has_mail, interrupted;
    int descriptor_room, descriptor_limit; // the user's limit, and the guest's own
    int host_descriptor_limit;             // from here on, the host's numbers are kept for the simulator
    int descriptor_end;                    // none from here on is open, or even cleared
    Descriptor descriptors[];
};

static inline int64_t or_errno(int64_t result) { return result < 0 ? -errno : result; }

// host.c
__attribute__((format(printf, 2, 3))) void host_notice(Host *host, const char *format, ...);

// descriptors.c: all but the first two take and give the guest's numbers.
void close_pair(int ends[2]); // those that are not -1, which they become
bool descriptors_inherit(Host *host, const HostOptions *options);
Descriptor *descriptor_find(const Host *host, int64_t number);
int descriptor_add(Host *host, Descriptor descriptor, int64_t lowest); // passes on a host's number that is -errno
int descriptor_close(Host *host, int64_t number);
int descriptor_duplicate(Host *host, int64_t original, int64_t lowest, bool close_on_exec);
int descriptor_replace(Host *host, int64_t original, int64_t number, bool close_on_exec);
int descriptor_pipe(Host *host, int numbers[2], int flags);
int descriptor_close_on_exec(Host *host, int64_t number, int64_t setting);
void descriptors_close_for_exec(Host *host);

// waiting.c
bool mailbox_open(Host *host);
bool alarm_start(Host *host);
int64_t mailbox_take(Host *host, HostSignal *signal);
int64_t transfer_if_ready(Host *host, int64_t number, const HostArg *buffer);
int64_t poll_now(Host *host, struct pollfd *files, size_t count);
int64_t sleep_until_woken(Host *host, int64_t nanoseconds);

// turns.c
bool turns_prepare(Turns *turns);
void turns_take_next(Turns *turns);
void turns_leave(Turns *turns);
void turns_release(Turns *turns);

// family.c
int64_t family_fork(Host *host);
bool family_has(const Host *host, int process);
int family_signal(const Host *host, int target, int signal, const void *info); // as kill, or with a siginfo_t
void family_release(Family *family);

// processes.c
struct HostPath;
int64_t process_fork(Host *host);
int64_t process_execute(Host *host, const struct HostPath *path, char **argv, char **envp, uint64_t ignored,
                        uint64_t blocked);
uint64_t process_set_limit(int resource, uint64_t soft); // gives the old one
