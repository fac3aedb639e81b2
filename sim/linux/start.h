// Starting a program, at the beginning of a run and in execve.
#pragma once

#include "sim/linux/process.h"

// Opens the dynamic loader that the program names, if any. On failure, errno is what execve would say.
bool open_interpreter(Machine *machine, const Image *program, Image **interpreter, Failure *failure);

// Fills empty memory with images[0], the interpreter, which it takes over, and a stack, and points the thread at them.
bool start_program(Machine *machine, Thread *thread, Image *interpreter, char *const *arguments,
                   char *const *environment, Failure *failure);
