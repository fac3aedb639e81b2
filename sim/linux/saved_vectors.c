#include "sim/linux/saved_vectors.h"

#include "sim/linux/address_space.h"

enum { TICKET_MAGIC = 0x4856 };

typedef struct Ticket {
    uint16_t magic, slot;
    uint32_t serial; // or 0 if all registers were zero, which takes no slot
} Ticket;

// The registers follow it.
typedef struct Slot {
    Ticket ticket;
    uint32_t ticket_address;
} Slot;

// From V66 on the registers include Z, and from V79 on they reach as far as their extension bits.
static unsigned register_count(Arch arch) {
    return (arch >= ARCH_V79 ? REG_VECTOR_END : arch >= ARCH_V66 ? REG_VTMP : REG_Z0) - REG_V0;
}
static uint32_t state_bytes(const Machine *machine) { return register_count(machine_arch(machine)) * MAX_VECTOR_BYTES; }
static uint32_t slot_bytes(const Machine *machine) { return sizeof(Slot) + state_bytes(machine); }

static uint32_t slot_address(const Machine *machine, unsigned slot) {
    return process_of(machine)->saved_vectors + slot * slot_bytes(machine);
}

static bool are_all_zero(Cpu *cpu) {
    static const uint8_t zeros[MAX_VECTOR_BYTES];
    for (unsigned reg = REG_V0; reg < REG_V0 + register_count(cpu->arch); reg++)
        if (memcmp(cpu_vector(cpu, reg), zeros, cpu->vector_bytes) != 0) return false;
    return true;
}

// The guest may have unmapped the area, or mapped something over it.
static bool is_reserved(const Machine *machine, uint32_t address) {
    return memory_is_mapped(machine->memory, address) && !memory_permissions(machine->memory, address);
}

static bool read_slot(Machine *machine, unsigned index, Slot *slot) {
    uint32_t address = slot_address(machine, index);
    return process_of(machine)->saved_vectors && index < SAVED_VECTORS_BYTES / slot_bytes(machine) &&
           is_reserved(machine, address) && is_reserved(machine, address + slot_bytes(machine) - 1) &&
           memory_peek(machine->memory, address, slot, sizeof *slot);
}

// A handler that leaves by siglongjmp never gives its slot back, but its ticket is soon overwritten. If no slot is free
// even so, the oldest goes. Gives -1 if the area is unusable.
static int choose_slot(Machine *machine) {
    int oldest = -1;
    uint32_t oldest_serial = UINT32_MAX;
    Slot slot;
    for (int index = 0; read_slot(machine, index, &slot); index++) {
        Ticket held;
        if (!slot.ticket.serial || !memory_peek(machine->memory, slot.ticket_address, &held, sizeof held) ||
            memcmp(&held, &slot.ticket, sizeof held) != 0)
            return index;
        if (slot.ticket.serial <= oldest_serial) oldest = index, oldest_serial = slot.ticket.serial;
    }
    return oldest;
}

bool vectors_save(Machine *machine, Cpu *cpu, uint32_t ticket_address) {
    Process *process = process_of(machine);
    Memory *memory = machine->memory;
    Slot slot = {{.magic = TICKET_MAGIC}, ticket_address};
    if (!are_all_zero(cpu)) {
        int index = choose_slot(machine);
        if (index < 0) {
            if (!(process->saved_vectors = find_free_range(machine, SAVED_VECTORS_BYTES))) return false;
            map_pages(machine, process->saved_vectors, SAVED_VECTORS_BYTES, ACCESS_NONE, 0);
            index = 0;
        }
        slot.ticket = (Ticket){TICKET_MAGIC, index, process->next_ticket++ % UINT32_MAX + 1};
        uint32_t address = slot_address(machine, index);
        if (!memory_poke(memory, address, &slot, sizeof slot) ||
            !memory_poke(memory, address + sizeof slot, cpu->vector, state_bytes(machine)))
            return false;
    }
    return memory_poke(memory, ticket_address, &slot.ticket, sizeof slot.ticket);
}

bool vectors_restore(Machine *machine, Cpu *cpu, uint32_t ticket_address) {
    Ticket ticket;
    Slot slot;
    if (!memory_peek(machine->memory, ticket_address, &ticket, sizeof ticket) || ticket.magic != TICKET_MAGIC)
        return true;
    if (!ticket.serial) {
        memset(cpu->vector, 0, state_bytes(machine));
        return true;
    }
    uint32_t address = slot_address(machine, ticket.slot);
    if (!read_slot(machine, ticket.slot, &slot) || slot.ticket.serial != ticket.serial ||
        !memory_peek(machine->memory, address + sizeof slot, cpu->vector, state_bytes(machine))) {
        machine_notice(machine, "a handler's saved HVX registers are gone: it has returned before, or the program has "
                                "reached the limit on handlers that have not returned");
        return false;
    }
    return memory_poke(machine->memory, address, &(Slot){0}, sizeof slot);
}
