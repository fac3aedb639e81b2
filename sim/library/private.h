// What stands behind sim/hexsim.h.
#pragma once

#include "sim/hexsim.h"
#include "sim/library/buffers.h"
#include "sim/machine.h"
#include "sim/standalone/standalone.h"
#include "sim/os.h"
#include "loader/symbols.h"
#include "exec/memory/bus.h"

typedef enum Phase {
    PHASE_EMPTY = 1,
    PHASE_IDLE = 2,
    PHASE_RUNNING = 4,
    PHASE_IN_HOOK = 8, // for a trap or an event
    PHASE_IN_DEVICE = 16,
} Phase;
enum { BETWEEN_PACKETS = PHASE_IDLE | PHASE_IN_HOOK };

typedef struct TimedEvent {
    uint64_t time;
    hexsim_event_hook *hook;
    void *context;
} TimedEvent;

// The latest first.
typedef struct TimedEvents {
    TimedEvent *list;
    size_t count, room;
} TimedEvents;

struct hexsim_machine {
    Phase phase;
    MachineOptions options; // it owns their strings
    Machine *inner;
    bool is_shared_object;
    char *message, *signature, *timing_json;

    Os os; // the inner machine's, with the library's functions in front of the real one's
    const Os *real_os;
    hexsim_trap_hook *trap_hook;
    void *trap_context;
    hexsim_poll_hook *poll_hook;
    void *poll_context;
    int64_t next_poll; // on the host's clock
    bool calling;      // a function, on the thread with the number `caller`
    unsigned caller;
    uint8_t vector_result[2][MAX_VECTOR_BYTES];
    struct {
        uint8_t scalar[sizeof(uint64_t)], vector[2 * MAX_VECTOR_BYTES];
    } undefined_result;
    bool has_faulted;
    Event fault;

    TimedEvents events;
    uint64_t idle_events, last_busy; // events that have come since the count of packets was that
    Buffers buffers;
    bool has_views; // hexsim_view_buffer has been called
};

__attribute__((format(printf, 2, 3))) void set_message(hexsim_machine *machine, const char *format, ...);

// Sets the message and gives the status.
#define explain(machine, status, ...) (set_message(machine, __VA_ARGS__), (status))

// An error unless the machine is in one of these phases.
hexsim_status require(hexsim_machine *machine, unsigned phases);

#define OR_RETURN(call)                           \
    do {                                          \
        hexsim_status status_ = (call);           \
        if (status_ != HEXSIM_OK) return status_; \
    } while (0)

static inline Cpu *current_cpu(const hexsim_machine *machine) { return &machine_thread(machine->inner)->cpu; }

static inline bool is_standalone(const hexsim_machine *machine) { return machine->real_os == &standalone_os; }

hexsim_status find_symbol(hexsim_machine *machine, const char *name, Image **image, const Symbol **symbol);

// After this, no copy can fail half way.
hexsim_status check_range(hexsim_machine *machine, uint32_t address, size_t size);

void keep_result_shadows(hexsim_machine *machine, const Cpu *cpu);

void intercept_os(hexsim_machine *machine);

// Stands in for the dynamic loader of a file that names none, so that its functions can be called.
hexsim_status link_image(hexsim_machine *machine);

static inline const Device *device_at(const hexsim_machine *machine, uint32_t physical) {
    return bus_device_at(machine->inner->memory, physical);
}

void reserve_device_pages(hexsim_machine *machine);

// Calls the hooks whose time has come.
void run_timed_events(hexsim_machine *machine);
