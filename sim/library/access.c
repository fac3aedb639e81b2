// A machine's registers, memory and symbols.
#include "sim/library/private.h"

#include "sim/library/guards.h"
#include "sim/core/symbolizer.h"
#include "sim/core/vector_length.h"
#include "exec/memory/mmu.h"
#include "decode/registers.h"

static hexsim_status find_register(hexsim_machine *machine, const char *name, bool vector, unsigned *reg) {
    OR_RETURN(require(machine, BETWEEN_PACKETS));
    int found = register_by_name(name);
    *reg = found;
    if (vector ? found >= REG_V0 && found < REG_VTMP : found >= 0 && found < REG_V0) return HEXSIM_OK;
    return explain(machine, HEXSIM_ERROR_NOT_FOUND, "there is no %s register \"%s\"", vector ? "vector" : "scalar",
                   name);
}

hexsim_status hexsim_read_register(hexsim_machine *machine, const char *name, uint32_t *value) {
    unsigned reg;
    OR_RETURN(find_register(machine, name, false, &reg));
    *value = cpu_read(current_cpu(machine), reg);
    return HEXSIM_OK;
}

hexsim_status hexsim_write_register(hexsim_machine *machine, const char *name, uint32_t value) {
    unsigned reg;
    OR_RETURN(find_register(machine, name, false, &reg));
    if (reg == REG_PC)
        current_cpu(machine)->reg[REG_PC] = value;
    else
        cpu_write(current_cpu(machine), reg, value);
    cpu_define(current_cpu(machine), reg);
    return HEXSIM_OK;
}

size_t hexsim_vector_length(const hexsim_machine *machine) {
    return machine->inner ? vector_length_expected(machine->inner) : 0;
}

static hexsim_status find_vector(hexsim_machine *machine, const char *name, size_t size, unsigned *reg) {
    OR_RETURN(find_register(machine, name, true, reg));
    if (size == hexsim_vector_length(machine)) return HEXSIM_OK;
    return explain(machine, HEXSIM_ERROR_ARGUMENT, "%s has %zu bytes, not %zu", name, hexsim_vector_length(machine),
                   size);
}

hexsim_status hexsim_read_vector(hexsim_machine *machine, const char *name, void *bytes, size_t size) {
    unsigned reg;
    OR_RETURN(find_vector(machine, name, size, &reg));
    const uint8_t *from = cpu_vector(current_cpu(machine), reg);
    for (size_t i = 0; i < size; i++) ((uint8_t *)bytes)[i] = reg_is_mask(reg) ? from[i] != 0 : from[i];
    return HEXSIM_OK;
}

hexsim_status hexsim_vector_result(hexsim_machine *machine, void *bytes, size_t size) {
    OR_RETURN(require(machine, BETWEEN_PACKETS));
    size_t length = hexsim_vector_length(machine);
    if (size != length && size != 2 * length)
        return explain(machine, HEXSIM_ERROR_ARGUMENT, "a vector has %zu bytes and a pair %zu, not %zu", length,
                       2 * length, size);
    for (size_t i = 0; i * length < size; i++) memcpy((char *)bytes + i * length, machine->vector_result[i], length);
    return HEXSIM_OK;
}

hexsim_status hexsim_write_vector(hexsim_machine *machine, const char *name, const void *bytes, size_t size) {
    unsigned reg;
    OR_RETURN(find_vector(machine, name, size, &reg));
    const uint8_t *from = bytes;
    for (size_t i = 0; i < size; i++)
        cpu_vector(current_cpu(machine), reg)[i] = reg_is_mask(reg) ? -(from[i] != 0) : from[i];
    cpu_clear_extension(current_cpu(machine), reg);
    cpu_define(current_cpu(machine), reg);
    return HEXSIM_OK;
}

// The part of a range that lies in one page.
typedef struct Piece {
    uint32_t physical;
    size_t size;
} Piece;

static Piece piece_at(const hexsim_machine *machine, uint32_t address, size_t size) {
    size_t room = PAGE_BYTES - address % PAGE_BYTES;
    return (Piece){mmu_locate(current_cpu(machine), address), size < room ? size : room};
}

// Where a device leaves its pages some permission, what it holds is in memory.
static bool is_register(const hexsim_machine *machine, uint32_t physical) {
    return device_at(machine, physical) && !memory_permissions(machine->inner->memory, physical);
}

hexsim_status check_range(hexsim_machine *machine, uint32_t address, size_t size) {
    OR_RETURN(require(machine, BETWEEN_PACKETS));
    if (size > (1ULL << 32) - address)
        return explain(machine, HEXSIM_ERROR_ADDRESS, "%zu bytes at 0x%08x pass the end of memory", size, address);
    for (Piece piece; size; address += piece.size, size -= piece.size) {
        piece = piece_at(machine, address, size);
        if (is_register(machine, piece.physical) || !memory_is_mapped(machine->inner->memory, piece.physical))
            return explain(machine, HEXSIM_ERROR_ADDRESS, "there is no memory at 0x%08x", address);
        OR_RETURN(check_bounds(machine, piece.physical, piece.size));
        if (!memory_peek(machine->inner->memory, piece.physical, &(char){0}, 1)) return explain_shortage(machine);
    }
    return HEXSIM_OK;
}

hexsim_status hexsim_read_memory(hexsim_machine *machine, uint32_t address, void *bytes, size_t size) {
    OR_RETURN(check_range(machine, address, size));
    for (size_t done = 0; done < size;) {
        Piece piece = piece_at(machine, address + done, size - done);
        memory_peek(machine->inner->memory, piece.physical, (char *)bytes + done, piece.size);
        done += piece.size;
    }
    if (size) OR_RETURN(check_red_zones(machine, mmu_locate(current_cpu(machine), address)));
    return hexsim_check_memory(machine, address, size);
}

hexsim_status hexsim_write_memory(hexsim_machine *machine, uint32_t address, const void *bytes, size_t size) {
    OR_RETURN(check_range(machine, address, size));
    for (size_t done = 0; done < size;) {
        Piece piece = piece_at(machine, address + done, size - done);
        if (!memory_poke(machine->inner->memory, piece.physical, (const char *)bytes + done, piece.size))
            return explain(machine, HEXSIM_ERROR_ADDRESS, "0x%08x maps a file that cannot be written", piece.physical);
        done += piece.size;
    }
    return HEXSIM_OK;
}

hexsim_status find_symbol(hexsim_machine *machine, const char *name, Image **image, const Symbol **symbol) {
    OR_RETURN(require(machine, BETWEEN_PACKETS));
    for (unsigned i = 0; i < machine->inner->image_count; i++) {
        const Symbol *rival = NULL;
        *image = machine->inner->images[i];
        *symbol = symbol_named(*image, name) ?: symbol_meant(*image, name, &rival);
        if (rival)
            return explain(machine, HEXSIM_ERROR_NOT_FOUND, "\"%s\" may be %s or %s: name one of them", name,
                           symbol_readable_name(*symbol), symbol_readable_name(rival));
        if (*symbol) return HEXSIM_OK;
        if ((*image)->omission == OMISSION_MEMORY)
            return explain(machine, HEXSIM_ERROR_HOST, "out of memory for the symbols");
    }
    return explain(machine, HEXSIM_ERROR_NOT_FOUND, "%s has no symbol \"%s\"", machine->options.core.program, name);
}

hexsim_status hexsim_find_symbol(hexsim_machine *machine, const char *name, uint32_t *address, uint32_t *size) {
    Image *image;
    const Symbol *symbol;
    OR_RETURN(find_symbol(machine, name, &image, &symbol));
    *address = symbol->address;
    if (size) *size = symbol->size;
    return HEXSIM_OK;
}

const char *hexsim_symbol_at(hexsim_machine *machine, uint32_t address, uint32_t *offset) {
    const Symbol *symbol = machine->inner ? machine_symbol_at(machine->inner, address) : NULL;
    if (symbol && offset) *offset = address - symbol->address;
    return symbol ? symbol->name : NULL;
}
