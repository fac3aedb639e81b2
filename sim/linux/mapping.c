// The address space: brk and the mmap family.
#include "sim/linux/syscalls.h"

#include "sim/linux/address_space.h"
#include "sim/linux/file_pages.h"
#include "loader/open.h"
#include "exec/memory/changes.h"
#include "exec/memory/sharing.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

enum { OFFSET_UNIT = 4096, ALL_PROTECTIONS = PROT_READ | PROT_WRITE | PROT_EXEC };

static unsigned permissions_for(uint32_t protection) {
    return (protection & ALL_PROTECTIONS ? ACCESS_READ : 0) | (protection & PROT_WRITE ? ACCESS_WRITE : 0) |
           (protection & PROT_EXEC ? ACCESS_EXECUTE : 0);
}

int64_t sys_brk(Call *call) {
    Process *process = call->process;
    uint64_t old_end = page_ceiling(process->break_end), end = page_ceiling(call->arg[0]);
    if (call->arg[0] < process->break_start) return process->break_end;
    if (end > old_end) {
        if (limits_bar_break(process) || !range_is_free(call->machine, old_end, end - old_end) ||
            !limits_allow_pages(call->machine, old_end, end - old_end, ACCESS_WRITE, 0) ||
            !machine_allows_memory(call->machine, end - old_end))
            return process->break_end;
        map_pages(call->machine, old_end, end - old_end, ACCESS_READ | ACCESS_WRITE, 0);
    } else if (end < old_end) {
        unmap_pages(call->machine, end, old_end - end);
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

static int64_t fill(Call *call, uint32_t address, int64_t size, int64_t offset, unsigned kind) {
    if (!(kind & PAGE_SHARED))
        return kind & PAGE_OF_FILE ? file_pages_fill(call->machine, address, size, call_int(call, 4), offset) : 0;
    void *area = memory_share(call->machine->memory, address, size);
    if (!area) return -ENOMEM;
    if (!(kind & PAGE_OF_FILE)) return host_call(call->host, HOST_SHARE_MEMORY, arg_in(area, size));
    return host_call(call->host, HOST_SHARE_FILE, arg_in(area, size), call_descriptor(call, 4), arg_number(offset),
                     arg_number(!(kind & PAGE_NEVER_WRITABLE)));
}

// When the dynamic loader maps a library's code, reports gain its symbols.
static void notice_library(Call *call, uint32_t address, int64_t offset) {
    char path[PATH_MAX] = "", magic[SELFMAG] = "";
    host_call(call->host, SYS_pread64, call_descriptor(call, 4), arg_filled(magic, SELFMAG), arg_number(SELFMAG));
    if (memcmp(magic, ELFMAG, SELFMAG) != 0) return;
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
    if (!limits_allow_pages(call->machine, address, size, permissions_for(protection), kind)) return -ENOMEM;
    bool only_reserves = !kind && (protection == PROT_NONE || flags & MAP_NORESERVE);
    if (!only_reserves && !machine_allows_memory(call->machine, size)) return -ENOMEM;
    map_pages(call->machine, address, size, kind ? ACCESS_READ | ACCESS_WRITE : permissions_for(protection), kind);
    if (!kind) return address;
    int64_t error = fill(call, address, size, offset, kind);
    if (error) {
        unmap_pages(call->machine, address, size);
        return error;
    }
    set_page_permissions(call->machine, address, size, permissions_for(protection));
    if (kind & PAGE_SHARED && !(kind & PAGE_NEVER_WRITABLE) && !call->process->shares_memory) {
        call->process->shares_memory = true;
        take_run_lock(call->machine);
    }
    if (kind == PAGE_OF_FILE && protection & PROT_EXEC) notice_library(call, address, offset);
    return address;
}

int64_t sys_munmap(Call *call) {
    uint64_t size = page_ceiling(call->arg[1]);
    if (call->arg[0] % LINUX_PAGE || size == 0 || call->arg[0] + size > 1ull << 32) return -EINVAL;
    unmap_pages(call->machine, call->arg[0], size);
    return 0;
}

// Gives the size of the range in the first two arguments, all of which must be mapped.
static int64_t mapped_range(const Call *call) {
    uint64_t size = page_ceiling(call->arg[1]);
    if (call->arg[0] % LINUX_PAGE) return -EINVAL;
    return range_is_mapped(call->machine, call->arg[0], size) ? (int64_t)size : -ENOMEM;
}

int64_t sys_mprotect(Call *call) {
    int64_t size = call->arg[2] & ~ALL_PROTECTIONS ? -EINVAL : mapped_range(call);
    TRY(size);
    Machine *machine = call->machine;
    uint32_t address = call->arg[0], permissions = permissions_for(call->arg[2]);
    if (permissions & ACCESS_WRITE && range_has_kind(machine, address, size, PAGE_NEVER_WRITABLE)) return -EACCES;
    if (!limits_allow_pages(machine, address, size, permissions, *page_kind(machine, address))) return -ENOMEM;
    set_page_permissions(machine, address, size, permissions);
    return 0;
}

static bool copy_pages(Machine *machine, uint32_t to, uint32_t from, uint64_t size) {
    Memory *memory = machine->memory;
    bool shared = *page_kind(machine, from) & PAGE_SHARED;
    memcpy(page_kind(machine, to), page_kind(machine, from), size >> LINUX_PAGE_BITS);
    for (uint64_t offset = 0; offset < size; offset += PAGE_BYTES) {
        memory_protect(memory, to + offset, PAGE_BYTES, memory_permissions(memory, from + offset));
        if (shared || !memory_chunk_used(memory, (from + offset) / CHUNK_BYTES)) continue;
        // Pages of zeros are left alone, so that they still cost nothing.
        static const uint8_t zeros[PAGE_BYTES];
        const void *page = memory_span(memory, from + offset, PAGE_BYTES, ACCESS_NONE);
        if (!page || (memcmp(page, zeros, PAGE_BYTES) != 0 && !memory_poke(memory, to + offset, page, PAGE_BYTES)))
            return false;
    }
    return true;
}

// Gives a mapping a size that is no less, at the same place or another. What it gains is like its last page.
static int64_t remap(Machine *machine, uint32_t to, uint64_t size, uint32_t from, uint64_t old_size, bool unmaps) {
    uint32_t last = from + old_size - LINUX_PAGE, permissions = page_permissions(machine, last);
    unsigned kind = *page_kind(machine, last) & (PAGE_OF_FILE | PAGE_SHARED | PAGE_NEVER_WRITABLE | PAGE_VIEWED);
    uint64_t kept = to == from ? old_size : 0;
    uint64_t moved = unmaps ? old_size : 0;
    if (!limits_allow_pages(machine, to + moved, size - moved, permissions, kind) ||
        !machine_allows_memory(machine, size - kept))
        return -ENOMEM;
    map_pages(machine, to + kept, size - kept, permissions, kind);
    bool done = (!(kind & PAGE_SHARED) || memory_share_again(machine->memory, to, size, from)) &&
                (kept || copy_pages(machine, to, from, old_size));
    if (done && kind & PAGE_SHARED && kind & PAGE_OF_FILE && size > old_size)
        host_call(machine->host, HOST_SHARE_MORE, arg_number((int64_t)(size - old_size)));
    if (done && range_has_kind(machine, from, old_size, PAGE_VIEWED))
        done = host_call(machine->host, HOST_MOVE_VIEW, arg_number(from), arg_number((int64_t)old_size), arg_number(to),
                         arg_number((int64_t)size)) == 0;
    if (!done) {
        unmap_pages(machine, to + kept, size - kept);
        return -ENOMEM;
    }
    if (!kept && unmaps) unmap_pages(machine, from, old_size);
    for (uint32_t page = from; !unmaps && !kind && page - from < old_size; page += LINUX_PAGE)
        map_pages(machine, page, LINUX_PAGE, page_permissions(machine, page), 0);
    for (uint64_t offset = old_size; kind & PAGE_VIEWED && offset < size; offset += LINUX_PAGE)
        file_page_reload(machine, to + offset);
    return to;
}

int64_t sys_mremap(Call *call) {
    Machine *machine = call->machine;
    uint32_t from = call->arg[0], flags = call->arg[3], to = call->arg[4];
    uint64_t old_size = page_ceiling(call->arg[1]), size = page_ceiling(call->arg[2]);
    bool fixed = flags & MREMAP_FIXED, unmaps = !(flags & MREMAP_DONTUNMAP);
    if (from % LINUX_PAGE || !size || !old_size || flags & ~(MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP) ||
        (flags && !(flags & MREMAP_MAYMOVE)) || (!unmaps && size != old_size))
        return -EINVAL;
    if (fixed && (to % LINUX_PAGE || to + size > ADDRESS_LIMIT || (to < from + old_size && from < to + size)))
        return -EINVAL;
    if (!range_is_mapped(machine, from, old_size)) return -EFAULT;
    unsigned kind = *page_kind(machine, from);
    for (uint64_t offset = 0; offset < old_size; offset += LINUX_PAGE)
        if ((*page_kind(machine, from + offset) ^ kind) & (PAGE_SHARED | PAGE_NEVER_WRITABLE)) return -EFAULT;
    if (!unmaps && !(kind & PAGE_SHARED) && range_has_kind(machine, from, size, PAGE_OF_FILE)) return -EINVAL;
    if (size < old_size) {
        unmap_pages(machine, from + size, old_size - size);
        old_size = size;
    }
    if (!fixed && unmaps && size == old_size) return from;
    if (!fixed && unmaps && !(kind & PAGE_SHARED) && range_is_free(machine, from + old_size, size - old_size))
        to = from;
    else if (!fixed && (!(flags & MREMAP_MAYMOVE) || !(to = find_free_range(machine, size))))
        return -ENOMEM;
    return remap(machine, to, size, from, old_size, unmaps);
}

int64_t sys_madvise(Call *call) {
    int64_t size = call->arg[2] > MADV_POPULATE_WRITE ? -EINVAL : mapped_range(call);
    TRY(size);
    if (call->arg[2] == MADV_WIPEONFORK || call->arg[2] == MADV_REMOVE) return -EINVAL; // more than advice
    for (uint32_t page = call->arg[0]; call->arg[2] == MADV_DONTNEED && page - call->arg[0] < size;
         page += LINUX_PAGE) {
        unsigned kind = *page_kind(call->machine, page);
        if (!kind) map_pages(call->machine, page, LINUX_PAGE, page_permissions(call->machine, page), 0);
        if ((kind & (PAGE_OF_FILE | PAGE_SHARED)) == PAGE_OF_FILE) file_page_reload(call->machine, page);
    }
    return 0;
}

// Only shared mappings of files have anything to write.
int64_t sys_msync(Call *call) {
    enum { WRITTEN = PAGE_SHARED | PAGE_OF_FILE };
    uint32_t flags = call->arg[2];
    if (flags & ~(MS_ASYNC | MS_SYNC | MS_INVALIDATE) || (flags & MS_ASYNC && flags & MS_SYNC)) return -EINVAL;
    int64_t size = mapped_range(call);
    TRY(size);
    for (int64_t start = 0, end = 0; flags & MS_SYNC && start < size; start = end += LINUX_PAGE) {
        while (end < size && (*page_kind(call->machine, call->arg[0] + end) & WRITTEN) == WRITTEN) end += LINUX_PAGE;
        void *pages = memory_span(call->machine->memory, call->arg[0] + start, 0, ACCESS_NONE);
        if (end > start)
            TRY(host_call(call->host, SYS_msync, arg_in(pages, end - start), arg_number(end - start),
                          arg_number(MS_SYNC)));
    }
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
    return range_is_mapped(call->machine, page_floor(call->arg[0]), size) ? 0 : -ENOMEM;
}
