// What a system call is about to take from the program, for the checker.
#pragma once

#include "sim/core/os_ops.h"

bool call_list_uses(Machine *machine, Thread *thread, CallUseVisitor *visit, void *context);
