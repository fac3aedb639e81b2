// libdw uses some of its allocations unchecked. The linker's --wrap sends them here, so that it never sees one fail.
#include "loader/debug_info.h"

#include <stddef.h>

static void *checked(void *memory) {
    if (!memory) image_abandon_dwarf();
    return memory;
}

void *real_malloc(size_t size) __asm__("__real_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void *wrap_malloc(size_t size) __asm__("__wrap_malloc");
void *wrap_calloc(size_t count, size_t size) __asm__("__wrap_calloc");

void *wrap_malloc(size_t size) { return checked(real_malloc(size)); }
void *wrap_calloc(size_t count, size_t size) { return checked(real_calloc(count, size)); }
