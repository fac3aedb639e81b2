#include "sim/report.h"

void report_halt(Machine *machine, Halt halt, FILE *out) {
    const Cpu *cpu = &machine_thread(machine)->cpu;
    fprintf(out, "%s: halted (%d) at 0x%08x with cause %#x, address 0x%08x\n", machine->images[0]->path, halt.kind,
            cpu->reg[REG_PC], cpu->event.cause, cpu->event.address);
}
