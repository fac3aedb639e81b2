// Threads take turns in a fixed order. Turns end at packet numbers, never at times, so that runs repeat.
#pragma once

#include "sim/core/state.h"

// A new thread, last in the order of turns: a copy of `model` but for its counters, or else one for cpu_init to set up.
// NULL when the host is out of memory. The caller keeps to the limit on threads.
Thread *machine_add_thread(Machine *machine, const Cpu *model);

// The last thread cannot be removed: halt the machine instead.
void machine_remove_thread(Machine *machine, Thread *thread);

// Counts work that took real time but no packets against the turn, so that timers and limits are still seen to.
void machine_shorten_turn(Machine *machine, uint64_t packets);

// Passes the rest of the turn to the next thread.
void machine_yield(Machine *machine);

// Ends a thread's wait, if it has one. With a timing model it goes on from the cycle of the thread that is running.
void machine_wake(Machine *machine, Thread *thread);

// Makes the thread the one that a halt is about.
void machine_select(Machine *machine, const Thread *thread);

// Hands any signals that have arrived to Os.receive. The machine does so itself between turns.
void machine_take_signals(Machine *machine);

// Lets the system see to signals, timers and waits, and then starts the next thread's turn.
void machine_next_turn(Machine *machine);

void machine_release_threads(Machine *machine);
