#include "sim/library/guards.h"

#include "exec/memory/budget.h"
#include "exec/memory/mmu.h"

#include <string.h>

enum { RED_ZONE_BYTE = 0xdb };

static uint32_t distance(const Buffer *buffer, uint32_t address) {
    if (address < buffer->address) return buffer->address - address;
    return address - buffer->address < buffer->size ? 0 : address - buffer->address - buffer->size;
}

static bool is_in_region(const Buffer *buffer, uint32_t address) {
    return address - buffer->region.address < buffer->region.bytes;
}

Buffer *nearest_buffer(const Buffers *buffers, uint32_t address) {
    if (!is_among_buffers(buffers, address)) return NULL;
    size_t index = buffers_up_to(buffers, address);
    Buffer *below = index && is_in_region(&buffers->list[index - 1], address) ? &buffers->list[index - 1] : NULL;
    Buffer *above =
        index < buffers->count && is_in_region(&buffers->list[index], address) ? &buffers->list[index] : NULL;
    if (!below || !above) return below ?: above;
    // Running off the end is by far the likelier mistake, and goes through the whole red zone before it faults.
    uint32_t past = distance(below, address);
    return past <= below->after || past - below->after <= distance(above, address) ? below : above;
}

typedef struct Position {
    char text[128];
} Position;

static Position position_of(const Buffers *buffers, uint32_t address) {
    const Buffer *buffer = nearest_buffer(buffers, address);
    if (!buffer) return (Position){"in no buffer: it may be in one that was freed"};
    Position position;
    bool within = address - buffer->address < buffer->size;
    snprintf(position.text, sizeof position.text, "%s offset %lld of the %sbuffer of %u bytes at 0x%08x",
             within ? "at" : "outside, at", (long long)address - buffer->address, buffer->freed ? "freed " : "",
             buffer->size, buffer->address);
    return position;
}

static uint8_t *red_zone(hexsim_machine *machine, const Buffer *buffer, bool after, bool writing) {
    return memory_span_mapped(machine->inner->memory,
                              after ? buffer->address + buffer->size : buffer->address - buffer->before,
                              after ? buffer->after : buffer->before, writing);
}

static bool paint_red_zones(hexsim_machine *machine, const Buffer *buffer) {
    uint8_t *before = red_zone(machine, buffer, false, true), *after = red_zone(machine, buffer, true, true);
    if (!before || !after) return false;
    memset(before, RED_ZONE_BYTE, buffer->before);
    memset(after, RED_ZONE_BYTE, buffer->after);
    return true;
}

bool paint_buffer(hexsim_machine *machine, const Buffer *buffer) {
    if (!buffer->before) return paint_red_zones(machine, buffer); // its pages are fresh
    void *bytes = memory_span_mapped(machine->inner->memory, buffer->address, buffer->size, true);
    if (bytes) memset(bytes, 0, buffer->size);
    return bytes && paint_red_zones(machine, buffer);
}

hexsim_status explain_shortage(hexsim_machine *machine) {
    Shortage shortage = memory_take_shortage(machine->inner->memory);
    if (shortage == SHORTAGE_OF_HOST) return explain(machine, HEXSIM_ERROR_HOST, "out of memory");
    if (shortage == SHORTAGE_NONE) return explain(machine, HEXSIM_ERROR_ADDRESS, "there is no memory there");
    return explain(machine, HEXSIM_ERROR_ADDRESS, "the guest has no room within its limit of %.10g MiB of memory",
                   (double)machine->inner->options.max_memory / (1 << 20));
}

hexsim_status check_bounds(hexsim_machine *machine, uint32_t address, size_t size) {
    if (!is_among_buffers(&machine->buffers, address)) return HEXSIM_OK;
    const Buffer *buffer = nearest_buffer(&machine->buffers, address);
    if (buffer && !buffer->freed && address - buffer->address < buffer->size) {
        if (size <= buffer->size - (address - buffer->address)) return HEXSIM_OK;
        address = buffer->address + buffer->size;
    }
    return explain(machine, HEXSIM_ERROR_ADDRESS, "0x%08x is %s", address,
                   position_of(&machine->buffers, address).text);
}

// The offset of the first byte that has changed, or the size.
static size_t first_change(const uint8_t *zone, size_t size) {
    if (!zone || !size || (zone[0] == RED_ZONE_BYTE && !memcmp(zone, zone + 1, size - 1))) return size;
    size_t offset = 0;
    while (zone[offset] == RED_ZONE_BYTE) offset++;
    return offset;
}

hexsim_status check_red_zones(hexsim_machine *machine, uint32_t address) {
    const Buffer *buffer = nearest_buffer(&machine->buffers, address);
    if (!buffer || buffer->freed || distance(buffer, address)) return HEXSIM_OK;
    size_t after = first_change(red_zone(machine, buffer, true, false), buffer->after);
    size_t before = first_change(red_zone(machine, buffer, false, false), buffer->before);
    if (after == buffer->after && before == buffer->before) return HEXSIM_OK;
    long long offset = after < buffer->after ? (long long)(buffer->size + after) : (long long)before - buffer->before;
    paint_red_zones(machine, buffer);
    machine->has_faulted = true;
    machine->fault = (Event){.cause = CAUSE_STORE_DENIED, .address = buffer->address + offset};
    return explain(machine, HEXSIM_FAULTED,
                   "%s: buffer overrun: the guest has written outside, at offset %lld of the buffer of %u bytes at "
                   "0x%08x",
                   machine->options.core.program, offset, buffer->size, buffer->address);
}

bool has_hit_guard(const hexsim_machine *machine, const Cpu *cpu) {
    if (cpu->event.cause != CAUSE_LOAD_DENIED && cpu->event.cause != CAUSE_STORE_DENIED) return false;
    uint32_t address = mmu_locate(cpu, cpu->event.address);
    return is_among_buffers(&machine->buffers, address) && !memory_permissions(cpu->memory, address) &&
           !device_at(machine, address);
}

void explain_guard(hexsim_machine *machine) {
    const Cpu *cpu = current_cpu(machine);
    uint32_t address = mmu_locate(cpu, cpu->event.address);
    set_message(machine, "%s\n  The address is %s.", hexsim_message(machine),
                position_of(&machine->buffers, address).text);
    const Buffer *buffer = nearest_buffer(&machine->buffers, address);
    if (buffer && !buffer->freed) paint_red_zones(machine, buffer); // or the same overrun would be reported again
}
