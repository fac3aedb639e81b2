#include "sim/linux/vfork.h"

#include "sim/linux/address_space.h"
#include "exec/memory/changes.h"

// Where snapshots are taken the record is theirs, and it shows more changes than it need.
void vfork_start_child(Machine *machine) {
    process_of(machine)->owes_memory = true;
    if (!machine->page_store) memory_forget_changes(machine->memory);
}

static bool is_own_data(const Machine *machine, uint32_t page) {
    return memory_permissions(machine->memory, page) & ACCESS_WRITE && !(*page_kind(machine, page) & PAGE_SHARED);
}

void vfork_send_memory(Machine *machine) {
    for (uint32_t page = 0; process_of(machine)->owes_memory && page < ADDRESS_LIMIT; page += LINUX_PAGE) {
        uint32_t chunk = page / CHUNK_BYTES;
        if (!memory_chunk_used(machine->memory, chunk) || !memory_chunk_changed(machine->memory, chunk) ||
            !is_own_data(machine, page))
            continue;
        const void *bytes = memory_span(machine->memory, page, LINUX_PAGE, ACCESS_READ);
        if (!bytes) continue;
        host_call(machine->host, HOST_TELL_PARENT, arg_in(&page, sizeof page));
        host_call(machine->host, HOST_TELL_PARENT, arg_in(bytes, LINUX_PAGE));
    }
}

// No thread of ours runs meanwhile, so the child's pages are the newer in every byte.
void vfork_await_child(Machine *machine) {
    char bytes[LINUX_PAGE] = {0};
    uint32_t page = 0;
    while (host_call(machine->host, HOST_HEAR_CHILD, arg_filled(&page, sizeof page)) > 0 &&
           host_call(machine->host, HOST_HEAR_CHILD, arg_filled(bytes, sizeof bytes)) > 0) {
        const char *own =
            is_own_data(machine, page) ? memory_span(machine->memory, page, LINUX_PAGE, ACCESS_READ) : NULL;
        for (uint32_t i = 0; own && i < sizeof bytes; i++) // the checker takes what is poked for written
            if (own[i] != bytes[i]) memory_poke(machine->memory, page + i, &bytes[i], 1);
    }
}
