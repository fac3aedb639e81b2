// The address space: brk and the mmap family.
#include "sim/linux/call.h"

#include "exec/memory/changes.h"
#include "exec/memory/sharing.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

enum { MAPPING_AREA = 0x40000000, OFFSET_UNIT = 4096, ALL_PROTECTIONS = PROT_READ | PROT_WRITE | PROT_EXEC };

// The last page is never given out, since its addresses look like errors.
static const uint64_t ADDRESS_LIMIT = (1ull << 32) - LINUX_PAGE;

static uint8_t *page_kind(const Machine *machine, uint32_t address) {
    return &process_of(machine)->pages[address >> LINUX_PAGE_BITS];
}

static bool all_pages(const Machine *machine, uint32_t address, uint64_t size, bool mapped) {
    if (address + size > ADDRESS_LIMIT) return false;
    for (uint64_t offset = 0; offset < size; offset += LINUX_PAGE)
        if (memory_is_mapped(machine->memory, address + offset) != mapped) return false;
    return true;
}

bool range_is_free(const Machine *machine, uint32_t address, uint64_t size) {
    return all_pages(machine, address, size, false);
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

static unsigned permissions_for(uint32_t protection) {
    return (protection & ALL_PROTECTIONS ? ACCESS_READ : 0) | (protection & PROT_WRITE ? ACCESS_WRITE : 0) |
           (protection & PROT_EXEC ? ACCESS_EXECUTE : 0);
}

static void map(Machine *machine, uint32_t address, uint64_t size, unsigned permissions, unsigned kind) {
    memory_map(machine->memory, address, size, permissions);
    memset(page_kind(machine, address), (int)kind, size >> LINUX_PAGE_BITS);
}

static void unmap(Machine *machine, uint32_t address, uint64_t size) {
    Process *process = process_of(machine);
    memory_unmap(machine->memory, address, size);
    memset(page_kind(machine, address), 0, size >> LINUX_PAGE_BITS);
    if (address < process->search_start) process->search_start = address;
}

int64_t sys_brk(Call *call) {
    Process *process = call->process;
    uint64_t old_end = page_ceiling(process->break_end), end = page_ceiling(call->arg[0]);
    if (call->arg[0] < process->break_start) return process->break_end;
    if (end > old_end) {
        if (!range_is_free(call->machine, old_end, end - old_end) ||
            !machine_allows_memory(call->machine, end - old_end))
            return process->break_end;
        map(call->machine, old_end, end - old_end, ACCESS_READ | ACCESS_WRITE, 0);
    } else if (end < old_end) {
        unmap(call->machine, end, old_end - end);
    }
    return process->break_end = call->arg[0];
}

// Gives the PAGE_ bits for a mapping of the call's file.
static int64_t check_file(Call *call, bool shared) {
    struct stat status;
    int64_t flags = host_call(call->host, SYS_fcntl, call_descriptor(call, 4), arg_number(F_GETFL));
    TRY(flags);
    TRY(call_file_status(call, 4, &status));
    bool never_writable = shared && (flags & O_ACCMODE) == O_RDONLY;
    if ((flags & O_ACCMODE) == O_WRONLY || (never_writable && call->arg[2] & PROT_WRITE)) return -EACCES;
    if (S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 5)) return 0; // /dev/zero
    return S_ISREG(status.st_mode) ? PAGE_OF_FILE | (never_writable ? PAGE_NEVER_WRITABLE : 0) : -ENODEV;
}

static int64_t place(Call *call, uint64_t size) {
    uint32_t address = call->arg[0], flags = call->arg[3];
    if (!(flags & (MAP_FIXED | MAP_FIXED_NOREPLACE))) {
        address = page_floor(address);
        if (!address || !range_is_free(call->machine, address, size)) address = find_free_range(call->machine, size);
        return address ? (int64_t)address : -ENOMEM;
    }
    if (address % LINUX_PAGE) return -EINVAL;
    if (address + size > ADDRESS_LIMIT) return -ENOMEM;
    return flags & MAP_FIXED_NOREPLACE && !range_is_free(call->machine, address, size) ? -EEXIST : (int64_t)address;
}

// A private mapping is a copy, which nothing that later happens to the file can disturb.
static int64_t copy_file(Call *call, uint32_t address, int64_t size, int64_t offset) {
    enum { PIECE = 16 * LINUX_PAGE };
    for (int64_t done = 0, count = 1; done < size && count > 0; done += count) {
        count = size - done < PIECE ? size - done : PIECE;
        void *to = guest_span(call, address + done, count, ACCESS_WRITE);
        if (!to) return -ENOMEM;
        count = host_call(call->host, SYS_pread64, call_descriptor(call, 4), arg_filled(to, count), arg_number(count),
                          arg_number(offset + done));
        TRY(count);
    }
    return 0;
}

static int64_t fill(Call *call, uint32_t address, int64_t size, int64_t offset, unsigned kind) {
    if (!(kind & PAGE_SHARED)) return kind & PAGE_OF_FILE ? copy_file(call, address, size, offset) : 0;
    void *area = memory_share(call->machine->memory, address, size);
    if (!area) return -ENOMEM;
    if (!(kind & PAGE_OF_FILE)) return host_call(call->host, HOST_SHARE_MEMORY, arg_in(area, size));
    return host_call(call->host, HOST_SHARE_FILE, arg_out(area, size), call_descriptor(call, 4), arg_number(offset),
                     arg_number(!(kind & PAGE_NEVER_WRITABLE)));
}

// When the dynamic loader maps a library's code, reports gain its symbols.
static void notice_library(Call *call, uint32_t address, int64_t offset) {
    char path[PATH_MAX] = "";
    host_call(call->host, SYS_readlinkat, arg_path(AT_FDCWD, descriptor_path(call_int(call, 4)).text, false),
              arg_filled(path, sizeof path - 1), arg_number(sizeof path - 1));
    Failure ignored;
    Image *image = host_open_image(call->host, AT_FDCWD, path, &ignored);
    for (unsigned i = 0; image && image->relocatable && i < image->segment_count; i++) {
        const Segment *segment = &image->segments[i];
        if (!(segment->permissions & ACCESS_EXECUTE) || page_floor(segment->file_offset) != offset) continue;
        image_move(image, address - page_floor(segment->address));
        machine_add_image(call->machine, image);
        return;
    }
    image_close(image);
}

int64_t sys_mmap2(Call *call) {
    int64_t size = (int64_t)page_ceiling(call->arg[1]), offset = (int64_t)call->arg[5] * OFFSET_UNIT;
    uint32_t protection = call->arg[2], flags = call->arg[3], type = flags & MAP_TYPE;
    if (size == 0 || type == 0 || type > MAP_SHARED_VALIDATE || protection & ~ALL_PROTECTIONS) return -EINVAL;
    int64_t kind = flags & MAP_ANONYMOUS ? 0 : check_file(call, type != MAP_PRIVATE);
    TRY(kind);
    if (type != MAP_PRIVATE) kind |= PAGE_SHARED;
    int64_t address = place(call, size);
    TRY(address);
    bool only_reserves = !kind && (protection == PROT_NONE || flags & MAP_NORESERVE);
    if (!only_reserves && !machine_allows_memory(call->machine, size)) return -ENOMEM;
    map(call->machine, address, size, kind ? ACCESS_READ | ACCESS_WRITE : permissions_for(protection), kind);
    if (!kind) return address;
    int64_t error = fill(call, address, size, offset, kind);
    if (error) {
        unmap(call->machine, address, size);
        return error;
    }
    memory_protect(call->machine->memory, address, size, permissions_for(protection));
    if (kind & PAGE_SHARED && !(kind & PAGE_NEVER_WRITABLE) && !call->process->shares_memory) {
        call->process->shares_memory = true;
        take_turn_among_relatives(call->machine);
    }
    if (kind == PAGE_OF_FILE && protection & PROT_EXEC) notice_library(call, address, offset);
    return address;
}

int64_t sys_munmap(Call *call) {
    uint64_t size = page_ceiling(call->arg[1]);
    if (call->arg[0] % LINUX_PAGE || size == 0 || call->arg[0] + size > 1ull << 32) return -EINVAL;
    unmap(call->machine, call->arg[0], size);
    return 0;
}

// Gives the size of the range in the first two arguments, all of which must be mapped.
static int64_t mapped_range(const Call *call) {
    uint64_t size = page_ceiling(call->arg[1]);
    if (call->arg[0] % LINUX_PAGE) return -EINVAL;
    return all_pages(call->machine, call->arg[0], size, true) ? (int64_t)size : -ENOMEM;
}

int64_t sys_mprotect(Call *call) {
    int64_t size = call->arg[2] & ~ALL_PROTECTIONS ? -EINVAL : mapped_range(call);
    TRY(size);
    for (int64_t offset = 0; call->arg[2] & PROT_WRITE && offset < size; offset += LINUX_PAGE)
        if (*page_kind(call->machine, call->arg[0] + offset) & PAGE_NEVER_WRITABLE) return -EACCES;
    memory_protect(call->machine->memory, call->arg[0], size, permissions_for(call->arg[2]));
    return 0;
}

// Gives a range the contents of another that is no larger, and the rest of it the kind of that one's last page.
static bool copy_mapping(Machine *machine, uint32_t to, uint64_t size, uint32_t from, uint64_t old_size) {
    Memory *memory = machine->memory;
    unsigned kind = *page_kind(machine, from);
    map(machine, to, size, memory_permissions(memory, from + old_size - 1), kind);
    if (kind & PAGE_SHARED && !memory_share_again(memory, to, size, from)) return false;
    for (uint64_t offset = 0; offset < old_size; offset += PAGE_BYTES) {
        memory_protect(memory, to + offset, PAGE_BYTES, memory_permissions(memory, from + offset));
        if (kind & PAGE_SHARED || !memory_chunk_used(memory, (from + offset) / CHUNK_BYTES)) continue;
        // Pages of zeros are left alone, so that they still cost nothing.
        static const uint8_t zeros[PAGE_BYTES];
        const void *page = memory_span(memory, from + offset, PAGE_BYTES, ACCESS_NONE);
        if (!page || (memcmp(page, zeros, PAGE_BYTES) != 0 && !memory_poke(memory, to + offset, page, PAGE_BYTES)))
            return false;
    }
    return true;
}

int64_t sys_mremap(Call *call) {
    Machine *machine = call->machine;
    uint32_t from = call->arg[0], flags = call->arg[3], to = call->arg[4];
    uint64_t old_size = page_ceiling(call->arg[1]), size = page_ceiling(call->arg[2]);
    bool fixed = flags & MREMAP_FIXED;
    if (from % LINUX_PAGE || !size || !old_size || flags > (MREMAP_MAYMOVE | MREMAP_FIXED) || flags == MREMAP_FIXED)
        return -EINVAL;
    if (fixed && (to % LINUX_PAGE || to + size > ADDRESS_LIMIT || (to < from + old_size && from < to + size)))
        return -EINVAL;
    if (!all_pages(machine, from, old_size, true)) return -EFAULT;
    unsigned kind = *page_kind(machine, from);
    for (uint64_t offset = 0; offset < old_size; offset += LINUX_PAGE)
        if ((*page_kind(machine, from + offset) ^ kind) & ~PAGE_OF_FILE) return -EFAULT;
    if (size < old_size) {
        unmap(machine, from + size, old_size - size);
        old_size = size;
    }
    if (!fixed && size == old_size) return from;
    if (!fixed && !(kind & PAGE_SHARED) && range_is_free(machine, from + old_size, size - old_size)) {
        if (!machine_allows_memory(machine, size - old_size)) return -ENOMEM;
        map(machine, from + old_size, size - old_size, memory_permissions(machine->memory, from + old_size - 1), kind);
        return from;
    }
    if (!fixed && (!(flags & MREMAP_MAYMOVE) || !(to = find_free_range(machine, size)))) return -ENOMEM;
    if (!machine_allows_memory(machine, size)) return -ENOMEM;
    bool copied = copy_mapping(machine, to, size, from, old_size);
    if (copied)
        unmap(machine, from, old_size);
    else
        unmap(machine, to, size);
    return copied ? (int64_t)to : -ENOMEM;
}

int64_t sys_madvise(Call *call) {
    int64_t size = call->arg[2] > MADV_POPULATE_WRITE ? -EINVAL : mapped_range(call);
    TRY(size);
    if (call->arg[2] == MADV_WIPEONFORK || call->arg[2] == MADV_REMOVE) return -EINVAL; // more than advice
    for (uint32_t page = call->arg[0]; call->arg[2] == MADV_DONTNEED && page - call->arg[0] < size; page += LINUX_PAGE)
        if (!*page_kind(call->machine, page))
            map(call->machine, page, LINUX_PAGE, memory_permissions(call->machine->memory, page), 0);
    return 0;
}

// Shared mappings are the host's own, so others already see what was written.
int64_t sys_msync(Call *call) {
    uint32_t flags = call->arg[2];
    if (flags & ~(MS_ASYNC | MS_SYNC | MS_INVALIDATE) || (flags & MS_ASYNC && flags & MS_SYNC)) return -EINVAL;
    TRY(mapped_range(call));
    return 0;
}

int64_t sys_mincore(Call *call) {
    int64_t size = mapped_range(call);
    TRY(size);
    void *resident = guest_span(call, call->arg[2], size >> LINUX_PAGE_BITS, ACCESS_WRITE);
    if (resident) memset(resident, 1, size >> LINUX_PAGE_BITS);
    return resident ? 0 : -EFAULT;
}

// Nothing is ever paged out, as far as the guest can tell.
int64_t sys_mlock(Call *call) {
    uint64_t size = page_ceiling((uint64_t)call->arg[0] % LINUX_PAGE + call->arg[1]);
    return all_pages(call->machine, page_floor(call->arg[0]), size, true) ? 0 : -ENOMEM;
}
