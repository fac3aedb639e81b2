#include "exec/memory/reservations.h"

#include "exec/memory/private.h"
#include "base/array.h"

bool memory_reserve(Memory *memory, uint32_t address, unsigned size, uint32_t *holder) {
    if (!ARRAY_RESERVE(memory->reservations, memory->reservation_count + 1, &memory->reservation_room)) return false;
    memory->reservations[memory->reservation_count++] = (Reservation){address, size, holder};
    return true;
}

static void drop(Memory *memory, size_t index) {
    memory->reservations[index] = memory->reservations[--memory->reservation_count];
}

void memory_release_reservation(Memory *memory, const uint32_t *holder) {
    for (size_t i = memory->reservation_count; i-- > 0;)
        if (memory->reservations[i].holder == holder) drop(memory, i);
}

bool memory_has_reservations(const Memory *memory) { return memory->reservation_count; }

bool memory_page_is_reserved(const Memory *memory, uint32_t page) {
    for (size_t i = 0; i < memory->reservation_count; i++) {
        const Reservation *held = &memory->reservations[i];
        if (held->address >> PAGE_BITS == page || (held->address + held->size - 1) >> PAGE_BITS == page) return true;
    }
    return false;
}

void memory_break_reservations(Memory *memory, const uint8_t *stored_byte) {
    uint32_t address = (uint32_t)(stored_byte - memory->base);
    for (size_t i = memory->reservation_count; i-- > 0;) {
        if (address - memory->reservations[i].address >= memory->reservations[i].size) continue;
        *memory->reservations[i].holder = 0;
        drop(memory, i);
    }
}
