// Device space in which nothing answers. It keeps what is written, as memory does, but a notice names each page's first
// use.
#pragma once

#include "sim/core/state.h"

// The name and the advice, which may be empty, must outlast the machine. False if the host is out of memory.
bool vacancy_attach(Machine *machine, const char *name, uint32_t address, uint32_t size, const char *advice);

// For any device: a notice that the current thread's access at that address `goes_wrong`.
void notice_access(Machine *machine, uint32_t address, Access access, const char *goes_wrong);
