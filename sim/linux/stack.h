// The first thread's stack. All that its limit allows is mapped, which costs nothing until it is touched.
#pragma once

#include "sim/linux/process.h"

// Sets RLIMIT_STACK for the run's first program.
void stack_choose_limit(Machine *machine);

// Maps a guard page, the stack, and a page for the code that signal handlers return to. Gives the stack's top, or 0.
uint32_t stack_map(Machine *machine);

// After a change of the limit: grows the stack as far as there is room, or gives up what it has not used.
void stack_follow_limit(Machine *machine);

// How many bytes of arguments and environment execve takes.
uint32_t stack_room_for_arguments(const Machine *machine);
