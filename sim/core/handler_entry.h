// Tells when a thread has just taken an exception or an interrupt.
#pragma once

#include "sim/core/state.h"

// NULL unless the thread, in the state `cpu`, is about to run the first packet of a handler.
static inline const HandlerEntry *handler_entry(const Thread *thread, const Cpu *cpu) {
    const HandlerEntry *entry = &thread->entry;
    return entry->kind && entry->packets == cpu->counters.packets && entry->handler == cpu->reg[REG_PC] ? entry : NULL;
}

// A line such as "interrupt 2 (line 3) from 0x00101234 <main+8>".
void describe_handler_entry(const Machine *machine, const HandlerEntry *entry, FILE *out);
