// Reset, and keeping the machine's threads in step with the System that supervisor code changes.
#include "sim/standalone/standalone.h"

#include "sim/standalone/events.h"
#include "sim/standalone/guest_mode.h"
#include "sim/standalone/loading.h"
#include "sim/standalone/options.h"
#include "sim/standalone/semihosting.h"
#include "sim/standalone/vector_contexts.h"
#include "sim/standalone/vector_mode.h"
#include "sim/core/clock.h"
#include "sim/core/reservations.h"
#include "loader/dynamic.h"
#include "exec/memory/mmu.h"
#include "exec/memory/views.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>

enum { QUANTUM = 50000 };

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

static void reset_core(Machine *machine) {
    Board *board = board_of(machine);
    System *system = &board->system;
    system->core = core_nearest(machine_arch(machine));
    system->thread_count = machine->options.hardware_threads ?: system->core->threads;
    system->reg[SREG_MODECTL] = 1;
    system->reg[SREG_CFGBASE] = system->core->table_base;
    system->reg[SREG_REV] = system->core->revision;
    system->threads[0].reg[SREG_SSR] = SSR_EX;
    vector_mode_reset(machine);
    vector_contexts_reset(board);
}

static bool start(Machine *machine, Failure *failure) {
    Board *board = board_of(machine);
    const StandaloneOptions *options = standalone_options(machine);
    reset_core(machine);
    Thread *thread = add_thread(machine, 0);
    if (!thread) return fail(failure, FAILURE_SIMULATOR, "out of memory");
    thread->cpu.reg[REG_PC] = physical_entry(machine->images[0]);
    machine->blank = options->memory_fill;
    memory_map_all(machine->memory, machine->blank);
    return image_check_is_program(machine->images[0], failure) &&
           subsystem_attach(machine, &board->subsystem, &board->system, &options->devices, failure) &&
           load_files(machine, failure) && redirect_streams(machine, failure);
}

static void add_started_threads(Machine *machine) {
    System *system = &board_of(machine)->system;
    if (system->lacking)
        machine_notice(
            machine,
            "the program starts thread %d, but this core has only %u; to change that, add: --hardware-threads=N",
            __builtin_ctz(system->lacking), system->thread_count);
    system->lacking = 0;
    uint32_t missing = system->reg[SREG_MODECTL] & system_all_threads(system);
    for (unsigned i = 0; i < machine->state.thread_count; i++) missing &= ~(1U << machine->threads[i]->number);
    for (; missing; missing &= missing - 1)
        if (!add_thread(machine, __builtin_ctz(missing))) machine_lack_memory(machine);
}

static void settle(Machine *machine) {
    Board *board = board_of(machine);
    const uint32_t *modes = &board->system.reg[SREG_MODECTL];
    add_started_threads(machine);
    vector_mode_follow(machine);
    subsystem_update(machine, &board->subsystem, &board->system);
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
        vector_contexts_follow(machine, thread);
        if (!machine->state.vector_bytes) thread->cpu.hvx_enabled = false;
    }
    if (!(*modes & system_all_threads(&board->system)))
        machine_halt(machine,
                     (MachineHalt){.kind = HALT_EXITED, .status = (uint8_t)machine->threads[0]->cpu.reg[REG_R0 + 2]});
}

static void handle(Machine *machine, Thread *thread, CpuStop stop) {
    uint32_t number = thread->cpu.event.number;
    if (stop == STOP_TRAP0 && number == 0)
        semihost(machine, thread);
    else if (stop == STOP_SYSTEM && number == SYSTEM_RETURNED)
        note_return(thread);
    else if (stop == STOP_TRAP1 && is_virtual_instruction(thread))
        run_virtual_instruction(thread);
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
    bool some_wait = board_of(machine)->system.reg[SREG_MODECTL] >> MODECTL_WAITING_SHIFT, blocked = false;
    if (some_wait && clock_skip_to_event(machine)) return; // an interrupt can end nothing else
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
    for (unsigned number = 0; number < system->thread_count; number++)
        if (system->threads[number].held & wanted) fprintf(out, ", which thread %u holds", number);
}

// Entry by entry, so that code whose mapping stays is kept.
static void will_restore(Machine *machine, const void *state) {
    const Tlb *tlb = &((const Board *)state)->system.tlb;
    for (unsigned index = 0; index < MAX_TLB_ENTRIES; index++)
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
