#include "sim/devices/configuration.h"

#include <string.h>

enum { HAS_HVX = 1, SECOND_BUS = 0x3000 };

// Bases are stored without their low 16 bits.
void configuration_write(uint32_t *page, const System *system, uint32_t subsystem_base) {
    const Core *core = system->core;
    const uint32_t table[] = {
        [0x00 / 4] = TCM_BASE >> 16,
        [0x08 / 4] = subsystem_base >> 16,
        [0x0c / 4] = core->trace_base,
        [0x10 / 4] = L2_CONTROL_BASE >> 16,
        [0x1c / 4] = SECOND_BUS,
        [0x28 / 4] = FAST_PORT_BASE >> 16,
        [0x2c / 4] = core->tlb_entries,
        [0x30 / 4] = HAS_HVX,
        [0x34 / 4] = core->hvx_contexts,
        [0x38 / 4] = core->vtcm_base,
        [0x3c / 4] = core->vtcm_kilobytes,
        [0x40 / 4] = core->l2_kilobytes, // that have tags
        [0x44 / 4] = core->l2_kilobytes,
        [0x48 / 4] = system_all_threads(system),
        [0x4c / 4] = ECC_BASE >> 16,
        [0x50 / 4] = core->l2_line_bytes,
        [0x68 / 4] = core->arch >= ARCH_V68,           // the version of user DMA
        [0x6c / 4] = core->arch >= ARCH_V68 ? 7 : 128, // a vector's bytes, or their log2
        [0xa4 / 4] = core->l1_data_kilobytes,
        [0xa8 / 4] = core->l1_code_kilobytes,
    };
    memset(page, 0, PAGE_BYTES);
    memcpy(page, table, sizeof table);
}
