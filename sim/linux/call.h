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
    bool supported;
    uint8_t result;          // ResultKind
    uint8_t args[CALL_ARGS]; // ArgKind
} CallRow;

const CallRow *call_row(uint32_t number); // NULL if it has no name

// What the thread's registers ask for.
Call call_of(Machine *machine, Thread *thread);

typedef enum Interruption { INTERRUPT_FAILS, INTERRUPT_MAY_RESTART } Interruption;

// What a handler gives when it has to wait: CALL_BLOCKED, unless a signal interrupts it.
int64_t call_block(Call *call, WaitKind kind, Interruption interruption);

// Names a use of the call that we lack, once, and gives `error`.
int64_t call_unsupported(Call *call, const char *what, uint32_t value, int64_t error);

// The host's view of guest memory, or NULL if the guest may not use it so.
void *guest_span(Call *call, uint32_t address, uint64_t size, Access access);

// The same for a call that may write less, and tells of what it does with memory_announce_write.
void *guest_room(Call *call, uint32_t address, uint64_t size, Access access);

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
