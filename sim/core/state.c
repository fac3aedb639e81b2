#include "sim/core/state.h"

Image *machine_image_at(const Machine *machine, uint32_t address) {
    for (unsigned i = machine->image_count; i-- > 0;)
        if (image_contains(machine->images[i], address)) return machine->images[i];
    return NULL;
}

Thread *thread_numbered(const Machine *machine, unsigned number) {
    for (unsigned i = 0; i < machine->state.thread_count; i++)
        if (machine->threads[i]->number == number) return machine->threads[i];
    return NULL;
}
