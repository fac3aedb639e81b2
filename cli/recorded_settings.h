// The options that decide what a program does, as a recording holds them: NAME=VALUE strings that each end with a NUL.
#pragma once

#include "sim/machine.h"
#include "base/allocate.h"

Text settings_write(const MachineOptions *options);

// The strings stay where they are, and the caller frees options->core.arguments.
bool settings_read(MachineOptions *options, const char *text, size_t size, const char *path, Failure *failure);

// The name of one that is not at its default, or NULL.
const char *settings_first_given(const MachineOptions *options);
