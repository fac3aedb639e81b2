#include "sim/linux/address_space.h"

#include <sys/resource.h>

enum { MAPPING_AREA = 0x40000000 };

static bool all_pages(const Machine *machine, uint32_t address, uint64_t size, bool mapped) {
    if (address + size > ADDRESS_LIMIT) return false;
    for (uint64_t offset = 0; offset < size; offset += LINUX_PAGE)
        if (memory_is_mapped(machine->memory, address + offset) != mapped) return false;
    return true;
}

bool range_is_free(const Machine *machine, uint32_t address, uint64_t size) {
    return all_pages(machine, address, size, false);
}

bool range_is_mapped(const Machine *machine, uint32_t address, uint64_t size) {
    return all_pages(machine, address, size, true);
}

bool range_has_kind(const Machine *machine, uint32_t address, uint64_t size, unsigned kind) {
    for (uint64_t offset = 0; offset < size; offset += LINUX_PAGE)
        if (*page_kind(machine, address + offset) & kind) return true;
    return false;
}

uint32_t find_free_range(Machine *machine, uint64_t size) {
    Process *process = process_of(machine);
    if (process->search_start < MAPPING_AREA) process->search_start = MAPPING_AREA;
    while (process->search_start < ADDRESS_LIMIT && memory_is_mapped(machine->memory, process->search_start))
        process->search_start += LINUX_PAGE;
    uint64_t start = process->search_start;
    for (uint64_t page = start; page < ADDRESS_LIMIT; page += LINUX_PAGE) {
        if (memory_is_mapped(machine->memory, page))
            start = page + LINUX_PAGE;
        else if (page + LINUX_PAGE - start >= size)
            return start;
    }
    // What is left is the room that the break would grow into, so it is taken from the far end.
    uint64_t end = MAPPING_AREA;
    for (uint64_t page = end - LINUX_PAGE; page > 0; page -= LINUX_PAGE) {
        if (memory_is_mapped(machine->memory, page))
            end = page;
        else if (end - page >= size)
            return page;
    }
    return 0;
}

static void set_kind(Machine *machine, uint32_t address, uint64_t size, unsigned kind) {
    if (range_has_kind(machine, address, size, PAGE_VIEWED))
        host_call(machine->host, HOST_DROP_VIEW, arg_number(address), arg_number((int64_t)size));
    memset(page_kind(machine, address), (int)kind, size >> LINUX_PAGE_BITS);
}

void map_pages(Machine *machine, uint32_t address, uint64_t size, unsigned permissions, unsigned kind) {
    memory_map(machine->memory, address, size, permissions);
    set_kind(machine, address, size, kind);
}

void unmap_pages(Machine *machine, uint32_t address, uint64_t size) {
    Process *process = process_of(machine);
    memory_unmap(machine->memory, address, size);
    set_kind(machine, address, size, 0);
    if (address < process->search_start) process->search_start = address;
}

void set_page_permissions(Machine *machine, uint32_t address, uint64_t size, unsigned permissions) {
    for (uint64_t page = address; page < address + size; page += LINUX_PAGE) {
        uint8_t *kind = page_kind(machine, page);
        *kind %= 1 << PAGE_PERMISSIONS_SHIFT;
        if (*kind & PAGE_PAST_END) *kind |= permissions << PAGE_PERMISSIONS_SHIFT;
        memory_protect(machine->memory, page, LINUX_PAGE, *kind & PAGE_PAST_END ? ACCESS_NONE : permissions);
    }
}

unsigned page_permissions(const Machine *machine, uint32_t address) {
    unsigned kind = *page_kind(machine, address);
    return kind & PAGE_PAST_END ? kind >> PAGE_PERMISSIONS_SHIFT : memory_permissions(machine->memory, address);
}

// Linux counts only as much of the stack as has been used, and has no area for vectors.
static bool is_counted(const Process *process, uint32_t page) {
    uint32_t stack = process->signal_return - process->stack_bytes;
    return page - stack >= process->stack_bytes &&
           (!process->saved_vectors || page - process->saved_vectors >= SAVED_VECTORS_BYTES);
}

static bool counts_for(int resource, unsigned permissions, unsigned kind) {
    return resource == RLIMIT_AS || (permissions & ACCESS_WRITE && !(kind & PAGE_SHARED));
}

static bool limit_allows(const Machine *machine, int resource, uint32_t address, uint64_t size, bool counts) {
    const Process *process = process_of(machine);
    if (!counts || !limit_is_set(process, resource) || process->limits[resource].soft > UINT32_MAX) return true;
    uint64_t inside = 0, outside = 0;
    for (uint32_t page = 0; page < ADDRESS_LIMIT; page += LINUX_PAGE) {
        if (!memory_is_mapped(machine->memory, page)) continue;
        bool counted = counts_for(resource, page_permissions(machine, page), *page_kind(machine, page));
        if (counted && page - address < size)
            inside += LINUX_PAGE;
        else if (counted && is_counted(process, page))
            outside += LINUX_PAGE;
    }
    return inside == size || outside + size <= process->limits[resource].soft;
}

bool limits_bar_break(const Process *process) {
    return limit_is_set(process, RLIMIT_DATA) && !process->limits[RLIMIT_DATA].soft;
}

bool limits_allow_pages(const Machine *machine, uint32_t address, uint64_t size, unsigned permissions, unsigned kind) {
    bool is_data = counts_for(RLIMIT_DATA, permissions, kind) && !limits_bar_break(process_of(machine));
    return limit_allows(machine, RLIMIT_AS, address, size, true) &&
           limit_allows(machine, RLIMIT_DATA, address, size, is_data);
}
