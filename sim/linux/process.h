// What the kernel would keep about a process and its threads. It is plain data, so that copying it saves it.
// Errors, signals and most flags have the same numbers on Hexagon as on the hosts, so the host's names are used.
#pragma once

#include "sim/core/clock.h"
#include "sim/os.h"

#include <limits.h>

// The usual page size on Hexagon. Each is a whole number of the pages of exec/memory/memory.h.
enum { LINUX_PAGE_BITS = 16, LINUX_PAGE = 1 << LINUX_PAGE_BITS, LINUX_PAGE_COUNT = 1 << (32 - LINUX_PAGE_BITS) };

static inline uint32_t page_floor(uint32_t address) { return address & -(uint32_t)LINUX_PAGE; }
static inline uint64_t page_ceiling(uint64_t address) { return (address + LINUX_PAGE - 1) & -(uint64_t)LINUX_PAGE; }

enum {
    PAGE_OF_FILE = 1,
    PAGE_SHARED = 2,
    PAGE_NEVER_WRITABLE = 4,
    PAGE_VIEWED = 8, // a copy of a file of which the host layer keeps a view; other private ones are of an image
    PAGE_PAST_END =
        16, // of that file. It allows no access, and keeps the permissions that it was given in the next bits.
    PAGE_PERMISSIONS_SHIFT = 5,
};

#define NEVER INT64_MAX

enum { CLOCK_TICKS = 100 }; // in a second
enum { PROCESSORS = 4, ALL_PROCESSORS = (1 << PROCESSORS) - 1 };
enum { AUXILIARY_PAIRS = 17 };

enum { SIGNAL_COUNT = 64, MAX_PENDING_SIGNALS = 512, MAX_TIMERS = 64, MAX_RELATIVES = 256, LIMIT_COUNT = 16 };

typedef uint64_t SignalSet;
static inline SignalSet signal_bit(int signal) { return (SignalSet)1 << (signal - 1); }

// The start of the guest's siginfo_t; the rest is padding.
typedef struct SignalInfo {
    int32_t number, error, code;
    uint32_t field[5]; // sender, user and value; or a fault's address; or timer, overruns and value
} SignalInfo;

typedef struct PendingSignal {
    SignalInfo info;
    int32_t thread; // or 0 for any
} PendingSignal;

enum { HANDLER_DEFAULT, HANDLER_IGNORE };

typedef struct SignalAction {
    uint32_t handler, flags;
    SignalSet mask;
} SignalAction;

// The code that handlers return to: { r6 = #139 } { trap0(#1) }, which is rt_sigreturn.
static const uint32_t signal_return_code[2] = {0x7800d166, 0x5400c004};

typedef struct SignalStack {
    uint32_t base, flags, size;
} SignalStack;

enum { INTERVAL_TIMER_COUNT = 3 };

typedef struct Timer {
    bool exists;
    bool calendar; // absolute times are given on the calendar
    Clock clock;
    int64_t deadline, interval; // the deadline is 0 while it is not armed
    int32_t overruns;
    PendingSignal signal; // of number 0 for none
} Timer;

// A deterministic run gives processes numbers of its own.
typedef struct Relative {
    int32_t id, host_id;
} Relative;

typedef struct Limit {
    uint64_t soft, hard;
} Limit;

// The last fault that a handler may have taken.
typedef struct CaughtFault {
    int32_t thread; // its id, or 0 if there has been none
    int signal;
    CpuStop stop;
    Event event;
    uint64_t packet;
    uint32_t reg[SCALAR_SLOTS];
} CaughtFault;

enum { FUTEX_QUEUES = 256 };

// Of the waiters on all futexes with one hash. Its ends are links, as in QueuePlace.
typedef struct FutexQueue {
    unsigned first, last;
} FutexQueue;

enum { MAX_VM_CHILDREN = SPARE_TABLES };

// A process that shares the first one's memory, and so runs in its machine. They are numbered from 1; 0 stands for the
// first process.
typedef struct VmChild {
    int32_t id, parent_id; // the former is 0 if there is none
    bool has_ended, has_forked;
    uint8_t exit_signal;
    uint8_t actions, descriptors, directory; // the numbers of the processes whose own it uses
    int32_t code, status;                    // of its end, as in a siginfo_t
} VmChild;

typedef struct Process {
    int32_t id;
    unsigned last_thread_serial;
    uint64_t next_ticket;
    FutexQueue futex_queues[FUTEX_QUEUES];
    bool has_polled_waits; // some thread may be in a wait that each tick must try again
    bool has_relatives;    // it has forked, or was forked
    bool shares_memory;    // it has made a shared mapping that it could write
    bool has_robust_lists, has_socket_timeouts;
    bool has_proc_files; // it has opened one of those that proc_files.c makes
    bool is_undumpable;
    uint32_t personality;
    unsigned forks;
    Relative relatives[MAX_RELATIVES];
    int32_t outer_group; // the host's number for the process group in which a deterministic run began
    uint32_t limits_set; // bit n: limits[n] holds; otherwise the host's does
    Limit limits[LIMIT_COUNT];

    uint32_t break_start, break_end;
    uint32_t search_start; // no page from the start of the mapping area up to here is free
    uint32_t stack_bytes;  // that are mapped, up to signal_return
    uint32_t first_stack_pointer, arguments, environment, environment_end; // addresses on the stack
    uint32_t auxiliary[AUXILIARY_PAIRS][2];
    uint64_t viewed_files;  // bit n: a file whose inode is n modulo 64 has been mapped privately
    uint32_t saved_vectors; // address of the area for the HVX registers of interrupted code, or 0
    uint32_t signal_return; // address of the code that handlers return to

    bool owes_memory; // to a parent that waits in vfork
    VmChild vm_children[1 + MAX_VM_CHILDREN];
    uint8_t swapped_descriptors, swapped_directory; // whose are in use during the present call
    SignalAction actions[1 + MAX_VM_CHILDREN][SIGNAL_COUNT + 1];
    CaughtFault caught;
    unsigned pending_count;
    PendingSignal pending[MAX_PENDING_SIGNALS];
    Timer timers[MAX_TIMERS];        // those of setitimer first
    uint8_t pages[LINUX_PAGE_COUNT]; // PAGE_ bits
} Process;

// What may end a wait, beside its deadline and a signal.
typedef enum WaitKind {
    WAIT_THREAD,  // another thread
    WAIT_FILE,    // a file becoming ready
    WAIT_OUTSIDE, // nothing else: the signal may come from another process
    WAIT_POLLING, // something that gives no notice
} WaitKind;

typedef struct Wait {
    WaitKind kind;
    int64_t deadline;   // on the steady clock
    uint64_t due;       // the same on the machine's clock
    int64_t busy_until; // for a sleep on the processor's clock
    uint32_t progress;  // bytes moved so far, or the descriptor of a FIFO that is being opened
    uint32_t futex, futex_bits;
    SignalSet signals; // that it waits for, though they are blocked
} Wait;

static inline bool wait_is_polled(const Wait *wait) { return wait->kind != WAIT_THREAD || wait->deadline != NEVER; }

typedef struct Task {
    int32_t id;
    uint32_t id_address; // cleared and woken when the thread ends
    uint32_t robust_list;
    char name[16];
    uint8_t vm_child;          // the number of its process
    uint8_t barred_processors; // those that its affinity leaves out
    SignalSet blocked;
    SignalSet usual_blocked; // while a call has put a mask of its own in place
    bool mask_is_temporary;
    SignalStack stack;
    Wait wait;
} Task;

static inline Process *process_of(const Machine *machine) { return machine->os_state; }
static inline bool limit_is_set(const Process *process, unsigned resource) {
    return process->limits_set >> resource & 1;
}
static inline Task *task_of(Thread *thread) { return (Task *)thread->os; }

static inline SignalAction *actions_of(Process *process, const Task *task) {
    return process->actions[process->vm_children[task->vm_child].actions];
}
static inline int32_t process_id_of(const Process *process, const Task *task) {
    return task->vm_child ? process->vm_children[task->vm_child].id : process->id;
}

// Or NULL.
static inline Thread *thread_with_id(const Machine *machine, int32_t id) {
    for (unsigned i = 0; i < machine->state.thread_count; i++)
        if (task_of(machine->threads[i])->id == id) return machine->threads[i];
    return NULL;
}
