#include "sim/linux/stack.h"

#include "sim/linux/address_space.h"
#include "sim/linux/options.h"
#include "exec/memory/changes.h"

#include <sys/param.h>
#include <sys/resource.h>

enum { LEAST_BYTES = 2 * LINUX_PAGE, UNLIMITED_BYTES = 256 << 20, MOST_BYTES = 1 << 30 };

// The process that embeds the library has a limit for its own needs.
void stack_choose_limit(Machine *machine) {
    const LinuxOptions *options = linux_options(machine);
    Limit *limit = &process_of(machine)->limits[RLIMIT_STACK];
    *limit = (Limit){USUAL_STACK_BYTES, RLIM_INFINITY};
    if (!machine->options.embedded)
        host_call(machine->host, SYS_prlimit64, arg_number(0), arg_number(RLIMIT_STACK), arg_number(0),
                  arg_out(limit, sizeof *limit));
    limit->soft = options->stack_bytes ? page_ceiling(options->stack_bytes)
                                       : MAX(limit->soft, (uint64_t)options->least_stack_bytes);
    limit->hard = MAX(limit->hard, limit->soft);
    process_of(machine)->limits_set |= 1u << RLIMIT_STACK;
}

// The stack must leave room for the rest of a 32-bit program.
static uint32_t bytes_for_limit(const Machine *machine) {
    uint64_t limit = process_of(machine)->limits[RLIMIT_STACK].soft;
    uint64_t most = MAX((uint64_t)MOST_BYTES, (uint64_t)linux_options(machine)->stack_bytes);
    return limit == RLIM_INFINITY ? UNLIMITED_BYTES : page_ceiling(MAX(MIN(limit, most), (uint64_t)LEAST_BYTES));
}

uint32_t stack_room_for_arguments(const Machine *machine) {
    enum { MOST_ROOM = USUAL_STACK_BYTES / 4 * 3 }; // Linux's
    return MIN(bytes_for_limit(machine) / 4, (uint32_t)MOST_ROOM);
}

static unsigned stack_permissions(const Machine *machine) {
    return ACCESS_READ | ACCESS_WRITE | (machine->images[0]->executes_stack ? ACCESS_EXECUTE : 0);
}

uint32_t stack_map(Machine *machine) {
    Process *process = process_of(machine);
    uint32_t bytes = bytes_for_limit(machine), guard = find_free_range(machine, bytes + 2ull * LINUX_PAGE);
    if (!guard) return 0;
    process->stack_bytes = bytes;
    process->signal_return = guard + LINUX_PAGE + bytes;
    memory_map(machine->memory, guard, LINUX_PAGE, ACCESS_NONE);
    memory_map(machine->memory, guard + LINUX_PAGE, bytes, stack_permissions(machine));
    memory_map(machine->memory, process->signal_return, LINUX_PAGE, ACCESS_READ | ACCESS_EXECUTE);
    return process->signal_return;
}

static bool is_unused(const Machine *machine, uint32_t page) {
    if (*page_kind(machine, page) || memory_permissions(machine->memory, page) != stack_permissions(machine))
        return false;
    if (!memory_chunk_used(machine->memory, page / CHUNK_BYTES)) return true;
    const char *bytes = memory_span(machine->memory, page, LINUX_PAGE, ACCESS_READ);
    return bytes && !*bytes && !memcmp(bytes, bytes + 1, LINUX_PAGE - 1);
}

void stack_follow_limit(Machine *machine) {
    Process *process = process_of(machine);
    uint32_t wanted = bytes_for_limit(machine), guard = process->signal_return - process->stack_bytes - LINUX_PAGE;
    if (!memory_is_mapped(machine->memory, guard) || page_permissions(machine, guard)) return; // the program's by now
    for (; process->stack_bytes < wanted && guard > LINUX_PAGE; process->stack_bytes += LINUX_PAGE) {
        if (!range_is_free(machine, guard - LINUX_PAGE, LINUX_PAGE)) break;
        map_pages(machine, guard, LINUX_PAGE, stack_permissions(machine), 0);
        map_pages(machine, guard -= LINUX_PAGE, LINUX_PAGE, ACCESS_NONE, 0);
    }
    for (; process->stack_bytes > wanted && is_unused(machine, guard + LINUX_PAGE);
         process->stack_bytes -= LINUX_PAGE) {
        unmap_pages(machine, guard, LINUX_PAGE);
        map_pages(machine, guard += LINUX_PAGE, LINUX_PAGE, ACCESS_NONE, 0);
    }
}
