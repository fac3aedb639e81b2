// What Linux puts on a new program's stack for musl, for files that start without it.
#pragma once

#include <elf.h>
#include <stdint.h>
#include <stdio.h>

enum { PAGE_BYTES = 65536 }; // as on Linux

typedef struct Environment {
    char *variables[1];
    uintptr_t auxiliary[10];
} Environment;

// musl finds thread-local variables and unwind tables through the program headers.
static inline void describe_file(Environment *environment) {
    extern const Elf32_Ehdr __ehdr_start __attribute__((weak, visibility("hidden")));
    const Elf32_Ehdr *header = &__ehdr_start;
    *environment = (Environment){.auxiliary = {AT_PAGESZ, PAGE_BYTES, AT_PHENT, sizeof(Elf32_Phdr), AT_PHNUM,
                                               header ? header->e_phnum : 0, AT_PHDR,
                                               header ? (uintptr_t)header + header->e_phoff : 0}};
}

// Nothing would flush a buffer after a call into a shared object, or after a crash on bare metal.
static inline void unbuffer_output(void) { setvbuf(stdout, NULL, _IONBF, 0); }
