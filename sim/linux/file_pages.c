#include "sim/linux/file_pages.h"

#include "sim/linux/address_space.h"
#include "exec/memory/sharing.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/stat.h>

_Static_assert((int)VIEW_PAGE == LINUX_PAGE, "views go by the guest's pages");

static uint64_t bit_of_file(Machine *machine, int descriptor) {
    struct stat status = {0};
    host_call(machine->host, SYS_fstat, arg_descriptor(descriptor), arg_out(&status, sizeof status));
    return 1ULL << status.st_ino % 64;
}

int64_t file_pages_fill(Machine *machine, uint32_t address, int64_t size, int descriptor, int64_t offset) {
    enum { PIECE = 16 * LINUX_PAGE };
    HostArg file = arg_descriptor(descriptor);
    int64_t done = 0;
    for (int64_t count = 1; done < size && count > 0; done += count) {
        count = MIN(size - done, PIECE);
        void *to = memory_span(machine->memory, address + done, count, ACCESS_WRITE);
        if (!to) return -ENOMEM;
        count = host_call(machine->host, SYS_pread64, file, arg_filled(to, count), arg_number(count),
                          arg_number(offset + done));
        if (count < 0) return count;
    }
    for (int64_t page = 0; page < size; page += LINUX_PAGE)
        *page_kind(machine, address + page) |= PAGE_VIEWED | (page < done ? 0 : PAGE_PAST_END);
    process_of(machine)->viewed_files |= bit_of_file(machine, descriptor);
    return host_call(machine->host, HOST_ADD_VIEW, arg_number(address), arg_number(size), file, arg_number(offset));
}

static bool file_reaches(Machine *machine, uint32_t page) {
    return host_call(machine->host, HOST_READ_VIEW, arg_number(page), arg_filled(&(char){0}, 1)) > 0;
}

// Gives the host's view of the page, which is now zeros that may be written.
static void *clear_page(Machine *machine, uint32_t page) {
    memory_map(machine->memory, page, LINUX_PAGE, ACCESS_READ | ACCESS_WRITE);
    return memory_span(machine->memory, page, LINUX_PAGE, ACCESS_WRITE);
}

static void reload_from_view(Machine *machine, uint32_t page) {
    *page_kind(machine, page) |= PAGE_PAST_END;
    char *to = file_reaches(machine, page) ? clear_page(machine, page) : NULL;
    if (to && host_call(machine->host, HOST_READ_VIEW, arg_number(page), arg_filled(to, LINUX_PAGE)) > 0)
        *page_kind(machine, page) &= ~PAGE_PAST_END;
}

const Image *image_on_page(const Machine *machine, uint32_t page) {
    for (unsigned i = 0; i < machine->image_count; i++)
        if (page >= page_floor(machine->images[i]->start) && page <= machine->images[i]->last)
            return machine->images[i];
    return NULL;
}

static void reload_from_image(Machine *machine, uint32_t page) {
    const Image *image = image_on_page(machine, page);
    char *to = image ? clear_page(machine, page) : NULL;
    for (unsigned i = 0; to && i < image->segment_count; i++) {
        const Segment *segment = &image->segments[i];
        uint64_t start = MAX(segment->address, page);
        uint64_t end = MIN((uint64_t)segment->address + segment->file_size, (uint64_t)page + LINUX_PAGE);
        Segment part = {.file_offset = segment->file_offset + (start - segment->address), .file_size = end - start};
        if (start < end && !image_read_segment(image, &part, to + (start - page), &machine->failure))
            machine_halt(machine, (MachineHalt){.kind = HALT_FAILED});
    }
}

void file_page_reload(Machine *machine, uint32_t page) {
    unsigned permissions = page_permissions(machine, page);
    (*page_kind(machine, page) & PAGE_VIEWED ? reload_from_view : reload_from_image)(machine, page);
    set_page_permissions(machine, page, LINUX_PAGE, permissions);
}

bool file_pages_catch_up(Machine *machine, uint32_t address, uint64_t size) {
    bool grown = false;
    for (uint64_t page = page_floor(address); page < MIN(address + size, ADDRESS_LIMIT); page += LINUX_PAGE) {
        if (!(*page_kind(machine, page) & PAGE_PAST_END)) continue;
        file_page_reload(machine, page);
        if (*page_kind(machine, page) & PAGE_PAST_END) break;
        grown = true;
    }
    return grown;
}

void file_pages_recheck(Machine *machine, int descriptor) {
    uint64_t viewed = process_of(machine)->viewed_files;
    memory_recheck_shared(machine->memory);
    if (!viewed || !(viewed & bit_of_file(machine, descriptor))) return;
    for (uint32_t page = 0; page < ADDRESS_LIMIT; page += LINUX_PAGE)
        if ((*page_kind(machine, page) & (PAGE_VIEWED | PAGE_PAST_END)) == PAGE_VIEWED && !file_reaches(machine, page))
            file_page_reload(machine, page);
}

bool file_pages_serve_fault(Machine *machine, Event *event) {
    Access access = event->cause == CAUSE_LOAD_DENIED    ? ACCESS_READ
                    : event->cause == CAUSE_STORE_DENIED ? ACCESS_WRITE
                    : event->cause == CAUSE_FETCH_DENIED ? ACCESS_EXECUTE
                                                         : ACCESS_NONE;
    uint32_t last = event->address + event->size - 1; // a misaligned access may begin in the page before
    uint32_t address = *page_kind(machine, event->address) & PAGE_PAST_END ? event->address : last;
    if (!(*page_kind(machine, address) & PAGE_PAST_END) || !(page_permissions(machine, address) & access)) return false;
    if (file_pages_catch_up(machine, address, 1)) return true;
    event->cause = CAUSE_HOST_MEMORY;
    return false;
}
