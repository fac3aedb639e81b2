// The address space: brk and the mmap family.
#include "sim/linux/call.h"

enum { MAPPING_AREA = 0x40000000 };

bool range_is_free(const Machine *machine, uint32_t address, uint64_t size) {
    if (address + size > 1ull << 32) return false;
    for (uint64_t offset = 0; offset < size; offset += LINUX_PAGE)
        if (memory_is_mapped(machine->memory, address + offset)) return false;
    return true;
}

uint32_t find_free_range(Machine *machine, uint64_t size) {
    for (uint64_t address = MAPPING_AREA; address + size < 1ull << 32; address += LINUX_PAGE)
        if (range_is_free(machine, address, size)) return address;
    return 0;
}
