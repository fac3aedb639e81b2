// Loading and reset, and keeping the machine's threads in step with the System that supervisor code changes.
#include "sim/standalone/standalone.h"

#include "sim/standalone/events.h"
#include "sim/standalone/options.h"
#include "sim/standalone/semihosting.h"
#include "sim/standalone/vector_mode.h"
#include "sim/core/clock.h"
#include "sim/core/reservations.h"
#include "loader/dynamic.h"
#include "exec/memory/mmu.h"
#include "exec/memory/views.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>

enum { QUANTUM = 50000, VTCM_BASE_ENTRY = 0x38 / 4, VTCM_SIZE_ENTRY };

// Start-up code for later cores learns about the core from this table. Bases are stored without their low 16 bits.
static const uint32_t configuration[64] = {
    [0x00 / 4] = 0xd800,           // L2 TCM
    [0x10 / 4] = 0xd81a,           // L2 control
    [0x28 / 4] = 0xd81e,           // fast interrupt port
    [0x2c / 4] = TLB_ENTRIES,      //
    [0x30 / 4] = 1,                // coprocessors: HVX
    [0x34 / 4] = HARDWARE_THREADS, // HVX contexts
    [0x40 / 4] = 512,              // KB of L2 that have tags
    [0x44 / 4] = 512,              // KB of L2
    [0x48 / 4] = ALL_THREADS,      //
    [0x50 / 4] = 128,              // bytes in an L2 line
    [0x6c / 4] = 7,                // log2 of the bytes in a vector
};

static void *physical_span(Machine *machine, uint32_t address, uint32_t size, Failure *failure) {
    const char *path = machine->images[0]->path;
    void *span = memory_span(machine->memory, address, size, ACCESS_WRITE);
    if (!span && (uint64_t)address + size > 1ULL << 32)
        fail(failure, FAILURE_NOT_LOADABLE, "%s: damaged: a segment runs past the end of memory", path);
    else if (!span)
        machine_refuse_segments(machine, machine->images[0], failure);
    return span;
}

// Segments go to their physical addresses. What the file does not hold is for start-up code to clear.
static bool load(Machine *machine, Failure *failure) {
    const Image *program = machine->images[0];
    machine->blank = standalone_options(machine)->memory_fill;
    memory_map_all(machine->memory, machine->blank);
    const Core *core = core_nearest(machine_arch(machine));
    uint32_t *table = physical_span(machine, (uint32_t)core->table_base << 16, sizeof configuration, failure);
    if (!table) return false;
    memcpy(table, configuration, sizeof configuration);
    table[VTCM_BASE_ENTRY] = core->vtcm_base;
    table[VTCM_SIZE_ENTRY] = core->vtcm_kilobytes;
    for (const Segment *segment = program->segments; segment < program->segments + program->segment_count; segment++) {
        void *span = physical_span(machine, segment->physical_address, segment->file_size, failure);
        if (!span || !image_read_segment(program, segment, span, failure)) return false;
    }
    return true;
}

static bool redirect_streams(Machine *machine, Failure *failure) {
    for (int stream = 0; stream < 3; stream++) {
        const char *path = standalone_options(machine)->streams[stream];
        if (!path) continue;
        // Appending lets both output streams share a file.
        int flags = stream == 0 ? O_RDONLY : O_WRONLY | O_CREAT | O_TRUNC | O_APPEND;
        int64_t file = host_call(machine->host, HOST_OPEN, arg_path(AT_FDCWD, path, true), arg_number(flags),
                                 arg_number(0666), arg_number(true));
        int64_t result =
            file < 0 ? file : host_call(machine->host, HOST_REPLACE, arg_descriptor(file), arg_number(stream));
        if (result < 0)
            return fail(failure, FAILURE_SIMULATOR, "%s: %s", path,
                        strerror(result == HOST_NOT_READY ? ENXIO : -result));
        if (file != stream) host_call(machine->host, HOST_CLOSE, arg_number(file));
    }
    return true;
}

// A hardware thread joins the machine when it is first started, and stays.
static Thread *add_thread(Machine *machine, unsigned number) {
    Thread *thread = machine_add_thread(machine, NULL);
    if (!thread) return NULL;
    cpu_init(&thread->cpu, machine->memory, machine_arch(machine), board_of(machine)->vector_bytes);
    thread->waiting = number != 0; // until it is woken, at the cycle of the thread that starts it
    thread->cpu.allow_misaligned = machine->options.allow_misaligned;
    thread->cpu.system = &board_of(machine)->system;
    thread->cpu.hardware_thread = thread->number = number;
    adopt_ssr(thread);
    return thread;
}

static bool start(Machine *machine, Failure *failure) {
    uint32_t *reg = board_of(machine)->system.reg;
    vector_mode_reset(machine);
    reg[SREG_MODECTL] = 1;
    reg[SREG_CFGBASE] = core_nearest(machine_arch(machine))->table_base;
    reg[SREG_REV] = core_revision(machine_arch(machine));
    Thread *thread = add_thread(machine, 0);
    if (!thread) return fail(failure, FAILURE_SIMULATOR, "out of memory");
    thread->cpu.reg[REG_PC] = machine->images[0]->entry;
    return image_check_is_program(machine->images[0], failure) && load(machine, failure) &&
           redirect_streams(machine, failure);
}

static void add_started_threads(Machine *machine) {
    uint32_t missing = board_of(machine)->system.reg[SREG_MODECTL] & ALL_THREADS;
    for (unsigned i = 0; i < machine->state.thread_count; i++) missing &= ~(1U << machine->threads[i]->number);
    for (; missing; missing &= missing - 1)
        if (!add_thread(machine, __builtin_ctz(missing))) machine_lack_memory(machine);
}

static void settle(Machine *machine) {
    const uint32_t *modes = &board_of(machine)->system.reg[SREG_MODECTL];
    add_started_threads(machine);
    vector_mode_follow(machine);
    if (!machine_halted(machine)) take_pending_events(machine);
    uint32_t awake = *modes & ~(*modes >> MODECTL_WAITING_SHIFT);
    for (unsigned i = 0; i < machine->state.thread_count; i++) {
        Thread *thread = machine->threads[i];
        if (!(awake >> thread->number & 1) || system_thread(&thread->cpu)->wanted || task_of(thread)->blocked)
            thread->waiting = true;
        else
            machine_wake(machine, thread);
        if (!(awake >> thread->number & 1)) reservation_drop(machine, thread); // or its page would stay slow
        adopt_ssr(thread);
        if (!machine->state.vector_bytes) thread->cpu.hvx_enabled = false;
    }
    if (!(*modes & ALL_THREADS))
        machine_halt(machine,
                     (MachineHalt){.kind = HALT_EXITED, .status = (uint8_t)machine->threads[0]->cpu.reg[REG_R0 + 2]});
}

static void handle(Machine *machine, Thread *thread, CpuStop stop) {
    uint32_t number = thread->cpu.event.number;
    if (stop == STOP_TRAP0 && number == 0)
        semihost(machine, thread);
    else if (stop == STOP_SYSTEM && number == SYSTEM_RETURNED)
        note_return(thread);
    else if (stop != STOP_SYSTEM && stop != STOP_BREAKPOINT) // with the debug unit off, brkpt does nothing
        take_exception(machine, thread, stop);
    settle(machine);
    if (stop == STOP_SYSTEM && number == SYSTEM_YIELDED) machine_yield(machine);
}

// The program knows nothing of signals, so each has its default effect.
static void receive(Machine *machine, const HostSignal *signal) {
    int number = signal->number;
    bool harmless = number == SIGCHLD || number == SIGURG || number == SIGWINCH || number == SIGCONT;
    if (harmless || (machine->options.ignored_signals | machine->options.blocked_signals) >> (number - 1) & 1) return;
    if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU)
        host_call(machine->host, HOST_STOP, arg_number(number));
    else
        machine_halt(machine, (MachineHalt){.kind = HALT_KILLED, .signal = number});
}

static void tick(Machine *machine) {
    for (unsigned i = 0; i < machine->state.thread_count && !machine_halted(machine); i++)
        if (task_of(machine->threads[i])->blocked) semihost(machine, machine->threads[i]);
    settle(machine);
}

static void idle(Machine *machine) {
    enum { POLLING_INTERVAL = NANOSECONDS / 100 }; // nothing announces the reader of a FIFO that is being opened
    bool blocked = false;
    for (unsigned i = 0; i < machine->state.thread_count; i++) blocked |= task_of(machine->threads[i])->blocked;
    if (blocked)
        host_call(machine->host, HOST_SLEEP, arg_number(POLLING_INTERVAL)); // the clock stops, so that runs repeat
    else
        machine_halt(machine, (MachineHalt){.kind = HALT_DEADLOCK});
}

static void describe_wait(Machine *machine, Thread *thread, FILE *out) {
    const System *system = &board_of(machine)->system;
    Lock wanted = system_thread(&thread->cpu)->wanted;
    if (task_of(thread)->blocked)
        describe_call(thread, out);
    else if (wanted)
        fputs(wanted == LOCK_K0 ? "k0lock" : "tlblock", out);
    else
        fputs(system->reg[SREG_MODECTL] >> thread->number & 1 ? "wait, for an interrupt or resume" : "stop", out);
    for (unsigned number = 0; number < HARDWARE_THREADS; number++)
        if (system->threads[number].held & wanted) fprintf(out, ", which thread %u holds", number);
}

// Entry by entry, so that code whose mapping stays is kept.
static void will_restore(Machine *machine, const void *state) {
    const Tlb *tlb = &((const Board *)state)->system.tlb;
    for (unsigned index = 0; index < TLB_ENTRIES; index++)
        mmu_write_entry(&machine_thread(machine)->cpu, index, tlb->entries[index]);
}

const Os standalone_os = {
    .state_bytes = sizeof(Board),
    .thread_bytes = sizeof(Task),
    .quantum = QUANTUM,
    .start = start,
    .handle = handle,
    .receive = receive,
    .tick = tick,
    .idle = idle,
    .describe_wait = describe_wait,
    .will_restore = will_restore,
    .list_uses = semihost_list_uses,
    .choose_vector_length = vector_mode_choose,
    .adopt_vector_length = vector_mode_adopt,
};
