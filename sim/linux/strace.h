// System calls as text, from the table's argument kinds.
#pragma once

#include "sim/linux/call.h"

void strace_print_call(Call *call, int64_t result, FILE *out); // "name(arguments)"
void strace_line(Call *call, int64_t result);
void strace_signal(Machine *machine, Thread *thread, const SignalInfo *info);
