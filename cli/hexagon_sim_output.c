#include "cli/hexagon_sim_output.h"

#include "cli/pmu_events.h"
#include "sim/standalone/events.h"
#include "sim/core/clock.h"
#include "sim/core/diagnosis.h"
#include "exec/cpu/system.h"

#include <ctype.h>
#include <inttypes.h>

static uint64_t total_cycles(const Machine *machine) {
    return clock_cycles(machine) + (machine->cycle_model ? 0 : CYCLES_PER_PACKET);
}

static Counters counters_of(const Machine *machine, unsigned number) {
    const Thread *thread = thread_numbered(machine, number);
    return thread ? thread->cpu.counters : (Counters){0};
}

static void print_core(const Machine *machine, FILE *out) {
    Arch arch = machine_thread(machine)->cpu.arch;
    fprintf(out, "0x%08x (v%x%s)\n", core_nearest(arch)->revision, arch, arch == ARCH_V60 ? "a_512" : "");
}

void print_revision(const Machine *machine, FILE *out) {
    fputs("hexagon-sim INFO: The rev_id used in the simulation is ", out);
    print_core(machine, out);
}

void print_crash(const Machine *machine, MachineHalt halt, FILE *out) {
    const Cpu *cpu = &machine_thread(machine)->cpu;
    Diagnosis diagnosis;
    diagnose(machine, cpu, halt.stop, &diagnosis);
    fprintf(out, "CRASH!\nI think the exception was: 0x%x, ", architectural_cause(halt.stop, &cpu->event));
    for (const char *at = diagnosis.title; *at; at++)
        fputc(at == diagnosis.title || at[-1] == ' ' ? toupper((unsigned char)*at) : *at, out);
    fprintf(out, " @ 0x%x\n", cpu->event.size ? cpu->event.address : cpu->event.packet);
}

void print_counts(const Machine *machine, FILE *out) {
    for (unsigned number = 0; number < board_of(machine)->system.thread_count; number++) {
        Counters counters = counters_of(machine, number);
        fprintf(out, "\tT%u: Insns=%" PRIu64 " Packets=%" PRIu64 "\n", number, counters.instructions, counters.packets);
    }
    fprintf(out, "\tTotal: Insns=%" PRIu64 " Pcycles=%" PRIu64 "\n", machine->state.counters.instructions,
            total_cycles(machine));
}

void print_pmu_events(const Machine *machine, FILE *out) {
    const Counters *total = &machine->state.counters;
    fprintf(out, "PMU statistics from pcycle 0 to pcycle %" PRIu64 "\nCore: ", total_cycles(machine));
    print_core(machine, out);
    fprintf(out, "\nEvent:Name:Count\n%-32s:%" PRIu64 "\n", "QDSP6_clk_cnt", total_cycles(machine));
    fprintf(out, "0x%02x:COMMITTED_PKT_ANY:%" PRIu64 "\n", PMU_PACKETS, total->packets);
    for (unsigned number = 0; number < board_of(machine)->system.thread_count && number < PMU_THREADS; number++)
        fprintf(out, "0x%02x:COMMITTED_PKT_T%u:%" PRIu64 "\n", pmu_thread_event(number), number,
                counters_of(machine, number).packets);
    fprintf(out, "0x%02x:COMMITTED_INSTS:%" PRIu64 "\n", PMU_INSTRUCTIONS, total->instructions);
    if (machine->cycle_model) print_timed_events(machine, out);
}
