// Anonymous mappings, which malloc and threads ask for. They fill memory from the top down.
#include "toolchain/include/hexsim_check.h"
#include "toolchain/runtime/standalone/standalone.h"
#include "toolchain/runtime/start_up.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

// Devices and the configuration table lie above.
static const uint32_t TOP = 0xd0000000;

// A free range describes itself in its first bytes. The list runs down from the highest.
typedef struct Hole {
    struct Hole *next;
    uint32_t size;
} Hole;

extern char __runtime_heap_start[];
static Hole *holes;
static uint32_t taken; // below TOP; the rest has never been used, and so is zero
static bool lock;

static long map(uint32_t size) {
    for (Hole **link = &holes; *link; link = &(*link)->next) {
        Hole *hole = *link;
        if (hole->size < size) continue;
        hole->size -= size;
        if (!hole->size) *link = hole->next;
        return (long)memset((char *)hole + hole->size, 0, size);
    }
    if (size > TOP - taken - (uintptr_t)__runtime_heap_start) return -ENOMEM;
    taken += size;
    return (long)(TOP - taken);
}

static long unmap(uintptr_t address, uint32_t size) {
    if (address % PAGE_BYTES || address < TOP - taken || address >= TOP || size > TOP - address) return -EINVAL;
    Hole **link = &holes, *freed = (Hole *)address;
    while ((uintptr_t)*link > address + size) link = &(*link)->next;
    Hole *below = *link;
    if ((uintptr_t)below == address + size) size += below->size, below = below->next;
    if (below && (uintptr_t)below + below->size == address) {
        below->size += size;
        *link = below;
    } else {
        *freed = (Hole){below, size};
        *link = freed;
    }
    return 0;
}

long __memory_call(long number, const long *arguments) {
    // pthread_create maps a stack without access, and then opens all of it but the guard.
    if (number == SYS_mprotect) return hexsim_mark_stack((void *)arguments[0], arguments[1]), 0;
    if (number != SYS_mmap2 && number != SYS_munmap) return -ENOSYS;
    if (number == SYS_mmap2 && (arguments[3] & (MAP_ANONYMOUS | MAP_FIXED)) != MAP_ANONYMOUS) return -ENODEV;
    uint32_t size = ((uint32_t)arguments[1] + PAGE_BYTES - 1) & -PAGE_BYTES;
    if (!size) return -EINVAL;
    take_lock(&lock);
    long result = number == SYS_mmap2 ? map(size) : unmap(arguments[0], size);
    drop_lock(&lock);
    return result;
}
