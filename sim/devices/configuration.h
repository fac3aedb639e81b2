// The configuration table, from which firmware learns about its core.
#pragma once

#include "exec/cpu/system.h"

// Of what is at the same place on every core.
#define TCM_BASE 0xd8000000U
#define L2_CONTROL_BASE 0xd81a0000U
#define FAST_PORT_BASE 0xd81e0000U
#define ECC_BASE 0xd81f0000U

// Fills in the table's page.
void configuration_write(uint32_t *page, const System *system, uint32_t subsystem_base);
