// The data of a simulated computer: memory, threads that take turns, and an operating system that serves them.
#pragma once

#include "sim/host/host.h"
#include "loader/image.h"
#include "exec/engine.h"
#include "exec/cpu/observer.h"

#include <stdio.h>

// The settings of sim/core/, and those that both operating systems have. The host and each system keep their own.
typedef struct CoreOptions {
    const char *program;
    char *const *arguments;                    // from the program's name on; ends with NULL
    char *const *environment;                  // likewise
    uint64_t ignored_signals, blocked_signals; // at the start; bit n is signal n + 1

    EngineOptions engine;
    Arch arch;                      // or 0 for the header's
    unsigned vector_bytes;          // or 0 for what the program shows
    unsigned fallback_vector_bytes; // for a program that shows nothing; 0 stops it at its first vector instruction
    unsigned hardware_threads;      // or 0 for the core's
    bool allow_misaligned;
    const char *timing; // changes to the timing model's parameters, as NAME=VALUE,...; or NULL for no model

    uint64_t max_memory; // in bytes
    unsigned max_threads;

    bool deterministic;
    bool seeded;            // randomness comes from the seed, even in a run that is not deterministic
    uint64_t schedule_seed; // varies the length and the order of turns, unless it is 0

    bool embedded;        // in a host program, through the library
    bool offers_debugger; // a fault's report says how to open it there
    FILE *notices;        // or NULL
    FILE *strace;         // or NULL
} CoreOptions;

typedef enum MachineHaltKind {
    HALT_NONE,        // it ran all the packets it was given
    HALT_INTERRUPTED, // by host_interrupt
    HALT_TIMEOUT,     // or a replay has come to the end of its recording
    HALT_FAULT,       // nothing handles what the current thread did; Cpu.event has the details
    HALT_DEADLOCK,    // every thread waits for another
    HALT_EXITED,      // from here on, the machine will not run again
    HALT_KILLED,
    HALT_FAILED, // the simulator cannot go on; Machine.failure says why
} MachineHaltKind;

// Why machine_run returned.
typedef struct MachineHalt {
    MachineHaltKind kind;
    int status;             // of an exit
    int signal;             // that killed the guest, or that stands for the fault
    CpuStop stop;           // of a fault
    uint64_t packets_since; // that ran after the fault, as when the guest's handler took it and gave up
} MachineHalt;

// A thread's place in one of the system's queues. Each is a number plus 1, or 0 for none.
typedef struct QueuePlace {
    unsigned queue, previous, next;
} QueuePlace;

// What a thread had loaded with a reservation when it last stopped running.
typedef struct Reserved {
    uint32_t address, size; // physical; the size is 0 if there was nothing
    uint64_t value;
} Reserved;

typedef enum EntryKind { ENTRY_NONE, ENTRY_BY_EXCEPTION, ENTRY_BY_INTERRUPT } EntryKind;

// How a bare-metal thread last came to an event handler, for traces and the debugger.
typedef struct HandlerEntry {
    EntryKind kind;
    unsigned number;  // the cause, or the interrupt
    const char *name; // of an exception's kind, a constant
    int line;         // of the L2VIC, or -1
    bool has_address; // at which an access failed
    uint32_t address, from, handler;
    uint64_t packets; // that the thread had run
} HandlerEntry;

typedef struct Thread {
    Cpu cpu;
    unsigned number; // in order of creation, from 0
    bool waiting;
    Reserved reserved;
    HandlerEntry entry;
    QueuePlace queued;            // not part of `os`, which the library puts back when it abandons a call
    _Alignas(uint64_t) char os[]; // Os.thread_bytes
} Thread;

enum { DEFAULT_THREADS = 4096, MAX_THREADS = 16000, MAX_IMAGES = 64 };
#define DEFAULT_MEMORY (3ULL << 30)
#define MIN_MEMORY (1ULL << 20)
#define MAX_MEMORY (4ULL << 30)

// Whatever needs a turn to end at some time has a place in the clock's queue.
typedef enum ClockEvent { CLOCK_EVENT_TIMER, CLOCK_EVENT_TIMEOUT, CLOCK_EVENT_HOOK, CLOCK_EVENT_COUNT } ClockEvent;

// For sim/core/clock.h.
typedef struct ClockState {
    uint64_t idle_time;
    uint64_t events[CLOCK_EVENT_COUNT]; // the time of each, or 0
    // With a timing model, each thread has its own count of cycles, since they run side by side.
    uint64_t cycles;                    // the most that any has
    uint64_t look_at;                   // the packet at which to see whether an event is due, or 0
    uint64_t seen_packets, seen_cycles; // at the last such look
} ClockState;

// With the threads, the system's state and the memory, this is all that decides what the guest does next, apart from
// the host's answers. None of it holds a pointer but Cpu.memory, so copying the bytes saves it.
typedef struct MachineState {
    Counters counters; // of all threads; counters.packets is the number of the next packet
    unsigned thread_count, threads_created;
    unsigned current;  // index of the thread whose turn it is
    uint64_t turn_end; // the packet at which that turn is over
    ClockState clock;
    uint64_t random;
    unsigned vector_bytes; // 0 until sim/core/vector_length.h has settled it
    MachineHalt halt;
} MachineState;

// What observers must hear of, to follow a run through its processes and programs.
typedef enum ProcessEvent {
    PROCESS_WILL_FORK,
    PROCESS_FORK_FAILED,
    PROCESS_IS_CHILD,
    PROCESS_TURN_ENDED,
    PROCESS_WILL_EXEC,      // another Hexagon program
    PROCESS_WILL_EXEC_HOST, // a host program
    PROCESS_HOST_EXEC_FAILED,
} ProcessEvent;

// Any room may read all of this. The functions of sim/core/ are for changing it.
typedef struct Machine {
    CoreOptions options;
    const struct Os *os;
    Host *host;
    Memory *memory;
    uint8_t blank; // what its untouched bytes hold
    Engine *engine;
    struct CycleModel *cycle_model; // or NULL
    struct PageStore *page_store;   // of that memory, from the first snapshot on
    Image *images[MAX_IMAGES];      // the program first
    unsigned image_count;
    bool forked; // this process is a guest's child, so its end must look like the guest's
    Failure failure;
    struct Notice *notices_given;
    const Observer *observer; // or NULL; to end machine_run, one calls host_interrupt and returns false
    struct Profile *profile;  // or NULL
    struct Monitor *monitor;  // or NULL
    bool (*on_event)(void *context, ProcessEvent event); // or NULL; on failure it sets `failure`
    void *event_context;

    MachineState state;
    void *os_options;  // of the type that the system declares
    void *os_state;    // Os.state_bytes
    Thread *threads[]; // room for options.max_threads, and never less than for the default
} Machine;

// The thread that ran last. There is always one.
static inline Thread *machine_thread(const Machine *machine) { return machine->threads[machine->state.current]; }

static inline void machine_halt(Machine *machine, MachineHalt halt) { machine->state.halt = halt; }
static inline bool machine_halted(const Machine *machine) { return machine->state.halt.kind != HALT_NONE; }

// Tells the observers. If they fail, it halts the machine and gives false.
static inline bool machine_announce(Machine *machine, ProcessEvent event) {
    if (!machine->on_event || machine->on_event(machine->event_context, event)) return true;
    machine_halt(machine, (MachineHalt){.kind = HALT_FAILED});
    return false;
}

static inline Arch machine_arch(const Machine *machine) { return machine->options.arch ?: machine->images[0]->arch; }

Thread *thread_numbered(const Machine *machine, unsigned number);  // or NULL
Image *machine_image_at(const Machine *machine, uint32_t address); // or NULL
