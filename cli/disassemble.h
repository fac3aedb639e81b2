// The listing that --disassemble prints.
#pragma once

#include "decode/isa.h"

// Lists each code section of the file on standard output, a word to a line, and gives the exit status. A packet that
// breaks a rule of `arch`, or of the file's own core if that is 0, is marked with the reason.
int disassemble_program(const char *path, Arch arch);
