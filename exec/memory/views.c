#include "exec/memory/views.h"

#include "exec/memory/private.h"

#include <string.h>

void memory_map_all(Memory *memory, uint8_t fill) {
    memset(memory->pages, PAGE_MAPPED | PAGE_PERMISSIONS, sizeof memory->pages);
    memory->fill = fill;
}

unsigned memory_exchange_view(Memory *memory, unsigned view) {
    unsigned previous = memory->view;
    memory->view = view;
    return previous;
}
