// One attempt at a system call. A call that cannot finish yet blocks, and is attempted again with the same registers
// until it does, so a waiting thread needs no host thread and no state but its Wait.
#pragma once

#include "sim/linux/process.h"

#include <errno.h>

enum { CALL_ARGS = 6 };

typedef struct Call {
    Machine *machine;
    Host *host;
    Process *process;
    Thread *thread;
    Task *task;
    uint32_t number;
    uint32_t arg[CALL_ARGS];
    const char *text[CALL_ARGS]; // of the arguments that the table says are paths
    bool again;                  // it has blocked before
} Call;

// A handler gives a result, -errno, or one of these.
enum {
    CALL_BLOCKED = -0x2000,
    CALL_RESTARTED, // a handler is about to run, and the call is to be made anew after it
    CALL_NO_RESULT, // the registers are as they should be, or the thread is gone
};

// How --strace shows an argument. The dispatcher fetches paths, and knows enough to pass a call on to the host.
typedef enum ArgKind {
    ARG_NONE,
    ARG_UNUSED,
    ARG_INT,
    ARG_SIZE,
    ARG_HEX,
    ARG_POINTER,
    ARG_VARIABLE, // a pointer, with its symbol
    ARG_WIDE,     // the low half of a 64-bit number; the high half is ARG_UNUSED
    ARG_MODE,
    ARG_FD,
    ARG_DIRECTORY,
    ARG_PATH,
    ARG_ENTRY, // a path whose last link is not followed
    ARG_OPTIONAL_PATH,
    ARG_TEXT,
    ARG_TEXTS,
    ARG_BYTES_IN,  // as many as the next argument says
    ARG_BYTES_OUT, // as many as the result says
    ARG_VECTOR_IN,
    ARG_VECTOR_OUT,
    ARG_FD_PAIR,
    ARG_TIME_IN,
    ARG_TIME_OUT,
    ARG_SIGNAL,
    ARG_SIGNAL_SET,
    ARG_OPEN_FLAGS, // this kind and those after it have names for their values
    ARG_FILE_FLAGS,
    ARG_AT_FLAGS,
    ARG_PROTECTION,
    ARG_MAP_FLAGS,
    ARG_CLONE_FLAGS,
    ARG_FUTEX_OP,
    ARG_FCNTL_OP,
    ARG_IOCTL_OP,
    ARG_WHENCE,
    ARG_MASK_OP,
    ARG_CLOCK,
    ARG_KIND_COUNT,
} ArgKind;

typedef enum ResultKind { GIVES_NUMBER, GIVES_ADDRESS, GIVES_NOTHING } ResultKind;

typedef struct CallRow {
    const char *name;
    int64_t (*handler)(Call *call);
    long host_number;
    uint8_t result;          // ResultKind
    uint8_t args[CALL_ARGS]; // ArgKind
} CallRow;

const CallRow *call_row(uint32_t number); // NULL if it has no name

#define CALL(number, name, ...) int64_t sys_##name(Call *call);
#define LIKE(number, name, other, ...) int64_t sys_##other(Call *call);
#define PASS(...)
#define LACK(...)
#include "sim/linux/calls.def"

// Makes the call that is in the thread's registers, or attempts it again.
void call_attempt(Machine *machine, Thread *thread);

// Ends the thread's call with this result.
void call_finish(Machine *machine, Thread *thread, int64_t result);

// What the thread's registers ask for.
Call call_of(Machine *machine, Thread *thread);

typedef enum Interruption { INTERRUPT_FAILS, INTERRUPT_MAY_RESTART } Interruption;

// What a handler gives when it has to wait: CALL_BLOCKED, unless a signal interrupts it.
int64_t call_block(Call *call, WaitKind kind, Interruption interruption);

// Names a use of the call that we lack, once, and gives `error`.
int64_t call_unsupported(Call *call, const char *what, uint32_t value, int64_t error);

// The host's view of guest memory, or NULL if the guest may not use it so.
void *guest_span(Call *call, uint32_t address, uint64_t size, Access access);

// These give 0 or -errno.
int guest_read(Call *call, uint32_t address, void *to, size_t size);
int guest_write(Call *call, uint32_t address, const void *from, size_t size);
// It makes a copy, since another process could change a shared text between its check and its use.
int guest_text(Call *call, uint32_t address, char *text, size_t size);

// Returns from a handler with the error, if there is one.
#define TRY(expression)                  \
    do {                                 \
        int64_t outcome = (expression);  \
        if (outcome < 0) return outcome; \
    } while (0)

static inline int call_int(const Call *call, unsigned index) { return (int32_t)call->arg[index]; }
static inline int64_t call_wide(const Call *call, unsigned low) {
    return (int64_t)((uint64_t)call->arg[low + 1] << 32 | call->arg[low]);
}
static inline HostArg call_descriptor(const Call *call, unsigned index) {
    return arg_descriptor(call_int(call, index));
}

// The path that follows the directory at this index.
static inline HostArg call_path(const Call *call, unsigned index, bool follow) {
    return arg_path(call_int(call, index), call->text[index + 1], follow);
}

// time.c: a timespec has 64-bit fields in the calls from 403 on. Times are in nanoseconds.
static inline unsigned call_time_bytes(const Call *call) { return call->number >= 403 ? 16 : 8; }
int guest_read_time_fields(Call *call, uint32_t address, int64_t *seconds, int64_t *nanoseconds);
int guest_read_time(Call *call, uint32_t address, int64_t *time);
int guest_write_time(Call *call, uint32_t address, int64_t time);
int64_t time_sum(int64_t a, int64_t b); // stops short of NEVER
int clock_for_id(int id);               // a Clock, or -EINVAL

// On the first attempt, sets the wait's deadline from a timespec, if there is one: a duration, or a time on a Clock.
enum { DURATION = -1 };
int call_set_deadline(Call *call, uint32_t address, int clock);
int64_t call_time_left(Call *call); // 0 once the deadline has passed

// signal_calls.c: blocks these signals instead of the usual ones until the call ends, if the address is not 0.
int call_set_temporary_mask(Call *call, uint32_t address, uint32_t size);
int guest_write_signal_info(Call *call, uint32_t address, const SignalInfo *info);

// files.c: of the descriptor at this index.
struct stat;
int64_t call_file_status(Call *call, unsigned index, struct stat *status);

// system.c
struct rusage;
int guest_write_usage(Call *call, uint32_t address, const struct rusage *usage);

// threads.c
void become_only_thread(Call *call);
int64_t clone_thread(Call *call);
void clone_set_up_child(Call *call, Thread *child);

// strace.c
void strace_print_call(Call *call, int64_t result, FILE *out); // "name(arguments)"
void strace_line(Call *call, int64_t result);
void strace_signal(Machine *machine, Thread *thread, const SignalInfo *info);
