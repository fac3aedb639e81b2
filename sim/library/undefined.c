// Undefined bytes on their way to the host program.
#include "sim/library/private.h"

#include "sim/check/checker.h"

_Static_assert(HEXSIM_CAUSE_FINDING == CAUSE_FINDING, "the header gives the number");

static hexsim_status report(hexsim_machine *machine, size_t offset, const char *whose, uint32_t address) {
    machine->has_faulted = true;
    machine->fault = (Event){.cause = CAUSE_FINDING, .address = address};
    return explain(machine, HEXSIM_FAULTED, "%s: undefined bytes reach the host: the first is byte %zu of %s",
                   machine->options.core.program, offset, whose);
}

hexsim_status hexsim_check_memory(hexsim_machine *machine, uint32_t address, size_t size) {
    OR_RETURN(require(machine, BETWEEN_PACKETS));
    if (size > UINT32_MAX - address) size = UINT32_MAX - address;
    uint32_t offset = checker_first_undefined(machine->inner, address, size);
    if (offset == size) return HEXSIM_OK;
    checker_define(machine->inner, address, size, true);
    char whose[48];
    snprintf(whose, sizeof whose, "the %zu at 0x%08x", size, address);
    return report(machine, offset, whose, address + offset);
}

hexsim_status hexsim_mark_undefined(hexsim_machine *machine, uint32_t address, size_t size) {
    OR_RETURN(check_range(machine, address, size));
    checker_define(machine->inner, address, size, false);
    return HEXSIM_OK;
}

void keep_result_shadows(hexsim_machine *machine, const Cpu *cpu) {
    memcpy(machine->undefined_result.scalar, cpu->shadow.undefined, sizeof machine->undefined_result.scalar);
    memset(machine->undefined_result.vector, 0, sizeof machine->undefined_result.vector);
    for (size_t i = 0; i < 2; i++)
        if (cpu->shadow.undefined[REG_V0 + i])
            memcpy(machine->undefined_result.vector + i * cpu->vector_bytes, cpu->shadow.vector[i], cpu->vector_bytes);
}

hexsim_status hexsim_check_result(hexsim_machine *machine, size_t size) {
    OR_RETURN(require(machine, BETWEEN_PACKETS));
    size_t length = hexsim_vector_length(machine);
    bool is_scalar = size <= sizeof machine->undefined_result.scalar;
    if (!is_scalar && size != length && size != 2 * length)
        return explain(machine, HEXSIM_ERROR_ARGUMENT, "a result has up to 8 bytes, or %zu or %zu, not %zu", length,
                       2 * length, size);
    const uint8_t *undefined = is_scalar ? machine->undefined_result.scalar : machine->undefined_result.vector;
    for (size_t i = 0; i < size; i++)
        if (undefined[i]) return report(machine, i, "the result", 0);
    return HEXSIM_OK;
}
