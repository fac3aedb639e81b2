// Allocating and freeing buffers.
#include "sim/library/guards.h"
#include "sim/library/private.h"
#include "sim/linux/address_space.h"
#include "sim/check/checker.h"
#include "base/array.h"

#include <sys/mman.h>

#define STANDALONE_AREA 0xa0000000U
#define STANDALONE_AREA_END 0xd0000000U

enum { MAX_SHARING_BYTES = 1024, MIN_RED_ZONE = 16, REMEMBERED_FREES = 1024, HUGE_VIEW_BYTES = 4 << 20 };

_Static_assert((int)REGION_BYTES == (int)LINUX_PAGE, "a region is whole pages of a Linux process");

static uint64_t round_up(uint64_t value, uint64_t multiple) { return (value + multiple - 1) & -multiple; }

static void mark_region(Buffers *buffers, Region region, bool taken) {
    for (uint32_t i = region.address >> REGION_BITS, left = region.bytes >> REGION_BITS; left; i++, left--)
        buffers->taken[i / 8] = (buffers->taken[i / 8] & ~(1 << i % 8)) | taken << i % 8;
}

static bool holds_device(const hexsim_machine *machine, Region region) {
    for (uint32_t at = 0; bus_devices(machine->inner->memory) && at < region.bytes; at += PAGE_BYTES)
        if (device_at(machine, region.address + at)) return true;
    return false;
}

static uint32_t find_room(hexsim_machine *machine, uint64_t bytes) {
    if (!is_standalone(machine)) return find_free_range(machine->inner, bytes);
    for (uint32_t start = STANDALONE_AREA, at = start; at < STANDALONE_AREA_END; at += REGION_BYTES) {
        if (is_among_buffers(&machine->buffers, at) || holds_device(machine, (Region){at, REGION_BYTES}))
            start = at + REGION_BYTES;
        else if (at + REGION_BYTES - start >= bytes)
            return start;
    }
    return 0;
}

// The region takes the place of the one that has waited longest, which is given back. It may be an empty one.
static void quarantine(hexsim_machine *machine, Region region) {
    Buffers *buffers = &machine->buffers;
    Region released = buffers->quarantine[buffers->oldest];
    buffers->quarantine[buffers->oldest] = region;
    buffers->oldest = (buffers->oldest + 1) % QUARANTINED_REGIONS;
    if (!released.bytes) return;
    mark_region(buffers, released, false);
    if (!is_standalone(machine)) unmap_pages(machine->inner, released.address, released.bytes);
    reserve_device_pages(machine);
}

static void retire_if_empty(hexsim_machine *machine, Region region) {
    if (!region.bytes || region.address == machine->buffers.current.address) return;
    for (uint32_t at = 0; at < region.bytes; at += PAGE_BYTES)
        if (memory_permissions(machine->inner->memory, region.address + at)) return;
    if (!holds_device(machine, region)) quarantine(machine, region);
}

static void leave_current_region(hexsim_machine *machine) {
    Region left = machine->buffers.current;
    machine->buffers.current = (Region){0};
    retire_if_empty(machine, left);
}

// Drops the freed buffers that lay there.
static void unlist_region(Buffers *buffers, Region region) {
    size_t first = buffers_up_to(buffers, region.address), end = buffers_up_to(buffers, region.address + region.bytes);
    if (first == end) return;
    memmove(buffers->list + first, buffers->list + end, (buffers->count - end) * sizeof(Buffer));
    buffers->count -= end - first;
    buffers->freed_count -= end - first;
}

static bool open_region(hexsim_machine *machine, uint64_t bytes) {
    Buffers *buffers = &machine->buffers;
    leave_current_region(machine);
    uint32_t address = find_room(machine, bytes);
    if (!address) {
        for (unsigned i = 0; i < QUARANTINED_REGIONS; i++) quarantine(machine, (Region){0});
        if (!(address = find_room(machine, bytes))) return false;
    }
    buffers->current = (Region){address, bytes};
    buffers->next_page = address + PAGE_BYTES;
    mark_region(buffers, buffers->current, true);
    unlist_region(buffers, buffers->current);
    memory_map(machine->inner->memory, address, bytes, ACCESS_NONE);
    return true;
}

// Fresh pages of the current region with a guard page on either side, or 0.
static uint32_t take_pages(hexsim_machine *machine, uint64_t bytes) {
    Buffers *buffers = &machine->buffers;
    Region region = buffers->current;
    bool fits = region.bytes == REGION_BYTES && !holds_device(machine, region) &&
                buffers->next_page + bytes + PAGE_BYTES <= region.address + region.bytes;
    if (!fits && !open_region(machine, round_up(bytes + 2ULL * PAGE_BYTES, REGION_BYTES))) return 0;
    uint32_t address = buffers->next_page;
    buffers->next_page += bytes + PAGE_BYTES;
    memory_protect(machine->inner->memory, address, bytes,
                   ACCESS_READ | ACCESS_WRITE | (is_standalone(machine) ? ACCESS_EXECUTE : 0));
    return address;
}

static Buffer place_alone(hexsim_machine *machine, uint32_t size) {
    uint64_t bytes = round_up(size ?: 1, PAGE_BYTES);
    uint32_t address = take_pages(machine, bytes);
    Buffer buffer = {address, size, machine->buffers.current, .after = bytes - size};
    if (buffer.region.bytes > REGION_BYTES) machine->buffers.current = (Region){0}; // it goes when its buffer does
    return buffer;
}

static Buffer place_in_shared_page(hexsim_machine *machine, uint32_t size, uint32_t alignment) {
    Buffers *buffers = &machine->buffers;
    uint32_t start = buffers->next_shared;
    bool fits = start % PAGE_BYTES && !device_at(machine, start) &&
                round_up(start % PAGE_BYTES + MIN_RED_ZONE, alignment) + size + MIN_RED_ZONE <= PAGE_BYTES;
    if (!fits && !(start = take_pages(machine, PAGE_BYTES))) return (Buffer){0};
    uint32_t address = round_up(start + MIN_RED_ZONE, alignment);
    buffers->next_shared = address + size + MIN_RED_ZONE;
    Region region = {address & -REGION_BYTES, REGION_BYTES};
    return (Buffer){address, size, region, .before = address - start, .after = MIN_RED_ZONE};
}

static bool shares_page_with_live_buffer(const Buffers *buffers, const Buffer *buffer) {
    const Buffer *end = buffers->list + buffers->count;
    uint32_t page = buffer->address >> PAGE_BITS;
    for (const Buffer *other = buffer + 1; other < end && other->address >> PAGE_BITS == page; other++)
        if (!other->freed) return true;
    for (const Buffer *other = buffer; other > buffers->list && other[-1].address >> PAGE_BITS == page; other--)
        if (!other[-1].freed) return true;
    return false;
}

static void release(hexsim_machine *machine, Buffer *buffer) {
    Buffers *buffers = &machine->buffers;
    checker_free_buffer(machine->inner, buffer->address);
    buffer->freed = true;
    buffers->freed_count++;
    if (shares_page_with_live_buffer(buffers, buffer)) return;
    uint32_t page = buffer->address & -PAGE_BYTES;
    if (page == (buffers->next_shared & -PAGE_BYTES)) buffers->next_shared = 0;
    memory_map(machine->inner->memory, page, round_up(buffer->size ?: 1, PAGE_BYTES), ACCESS_NONE);
    retire_if_empty(machine, buffer->region);
}

static void unlist_freed(Buffers *buffers) {
    size_t kept = 0;
    for (size_t i = 0; i < buffers->count; i++)
        if (!buffers->list[i].freed) buffers->list[kept++] = buffers->list[i];
    buffers->count = kept;
    buffers->freed_count = 0;
}

hexsim_status hexsim_allocate_aligned(hexsim_machine *machine, size_t size, size_t alignment, uint32_t *address) {
    OR_RETURN(require(machine, BETWEEN_PACKETS));
    if (size > UINT32_MAX) return explain(machine, HEXSIM_ERROR_ARGUMENT, "%zu bytes are more than there can be", size);
    if (__builtin_popcountll(alignment) != 1 || alignment > PAGE_BYTES)
        return explain(machine, HEXSIM_ERROR_ARGUMENT, "an alignment is a power of 2 up to 4096, not %zu", alignment);
    Buffers *buffers = &machine->buffers;
    if (buffers->freed_count > buffers->count / 2 + REMEMBERED_FREES) unlist_freed(buffers);
    if (!ARRAY_RESERVE(buffers->list, buffers->count + 1, &buffers->room))
        return explain(machine, HEXSIM_ERROR_HOST, "out of memory");
    Buffer buffer = size <= MAX_SHARING_BYTES && alignment <= MAX_SHARING_BYTES
                        ? place_in_shared_page(machine, size, alignment)
                        : place_alone(machine, size);
    if (!buffer.address) return explain(machine, HEXSIM_ERROR_ADDRESS, "the guest has no room for %zu bytes", size);
    Buffer *place = buffers->list + buffers_up_to(buffers, buffer.address);
    memmove(place + 1, place, (buffers->list + buffers->count++ - place) * sizeof *place);
    *place = buffer;
    if (!paint_buffer(machine, place)) {
        release(machine, place);
        return explain_shortage(machine);
    }
    checker_add_buffer(machine->inner, buffer.address, buffer.size, buffer.before, buffer.after);
    *address = buffer.address;
    return HEXSIM_OK;
}

hexsim_status hexsim_allocate(hexsim_machine *machine, size_t size, uint32_t *address) {
    size_t words = size > UINT32_MAX - sizeof(uint32_t) ? size : round_up(size, sizeof(uint32_t));
    return hexsim_allocate_aligned(machine, words, PAGE_BYTES, address);
}

static hexsim_status find_buffer(hexsim_machine *machine, uint32_t address, Buffer **buffer) {
    OR_RETURN(require(machine, BETWEEN_PACKETS));
    *buffer = nearest_buffer(&machine->buffers, address);
    if (!*buffer || (*buffer)->address != address)
        return explain(machine, HEXSIM_ERROR_ADDRESS, "no buffer starts at 0x%08x", address);
    if ((*buffer)->freed) return explain(machine, HEXSIM_ERROR_ADDRESS, "the buffer at 0x%08x is freed", address);
    return HEXSIM_OK;
}

hexsim_status hexsim_free(hexsim_machine *machine, uint32_t address) {
    if (!address) return HEXSIM_OK;
    Buffer *buffer;
    OR_RETURN(find_buffer(machine, address, &buffer));
    hexsim_status status = check_red_zones(machine, address);
    release(machine, buffer);
    return status;
}

hexsim_status hexsim_view_buffer(hexsim_machine *machine, uint32_t address, void **bytes) {
    Buffer *buffer;
    OR_RETURN(find_buffer(machine, address, &buffer));
    if (!(*bytes = memory_span_mapped(machine->inner->memory, address, buffer->size, true)))
        return explain_shortage(machine);
    // A view is about to be filled, and faults on small pages would take several times as long as the copy.
    if (buffer->size >= HUGE_VIEW_BYTES) madvise(*bytes, buffer->size & -PAGE_BYTES, MADV_HUGEPAGE);
    machine->has_views = true;
    return HEXSIM_OK;
}
