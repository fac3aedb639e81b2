// Guest floating point runs on the host's unit. While guest code runs, the host's rounding mode is USR's, and flags
// that the host has raised are part of USR: the true flags are the union of the two.
#pragma once

#include <stdint.h>

typedef struct HostFloat {
    uint64_t control, status;
} HostFloat;

HostFloat host_float_save(void);
void host_float_restore(HostFloat saved);

// Takes USR's rounding mode, keeps subnormals, masks all traps and clears the host's flags.
void host_float_adopt(uint32_t usr);

// The flags raised on the host since host_float_adopt, as USR bits.
uint32_t host_float_flags(void);
