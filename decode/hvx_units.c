#include "decode/hvx_units.h"

#include <stddef.h>

enum { MOST_CHOICES = 4 };

typedef struct Need {
    const char *text;
    uint8_t choices[MOST_CHOICES]; // sets of units, any one of which will do
} Need;

static const Need none = {0},
                  any_one = {"one of the four units", {HVX_PERMUTE, HVX_SHIFT, HVX_MULTIPLY_0, HVX_MULTIPLY_1}};
static const Need any_pair = {"both multipliers, or the permute and shift units",
                              {HVX_PERMUTE | HVX_SHIFT, HVX_MULTIPLY_0 | HVX_MULTIPLY_1}};
static const Need multiplier = {"one of the two multipliers", {HVX_MULTIPLY_0, HVX_MULTIPLY_1}};
static const Need multipliers = {"both multipliers", {HVX_MULTIPLY_0 | HVX_MULTIPLY_1}};
static const Need permute = {"the permute unit", {HVX_PERMUTE}};
static const Need shift = {"the shift unit", {HVX_SHIFT}};
static const Need permute_and_shift = {"the permute and shift units", {HVX_PERMUTE | HVX_SHIFT}};
static const Need permute_or_shift = {"the permute or the shift unit", {HVX_PERMUTE, HVX_SHIFT}};
static const Need all = {"all four units", {HVX_ALL_UNITS}};

// A row has the unit of the latest core. These took more on earlier ones.
static const Need *earlier_need(const Row *row, Arch arch) {
    switch (row - isa_rows) {
    case OP_V6_vsathub:
    case OP_V6_vsatwh: return arch < ARCH_V62 ? &shift : NULL;
    case OP_V6_vmpyhvsrs:
    case OP_V6_vmpyhss:
    case OP_V6_vmpyhsrs:
    case OP_V6_vrmpyubv_acc:
    case OP_V6_vrmpybv_acc:
    case OP_V6_vrmpybusv_acc:
    case OP_V6_vdmpyhsat:
    case OP_V6_vdmpyhsat_acc:
    case OP_V6_vdmpyhsusat:
    case OP_V6_vdmpyhsusat_acc:
    case OP_V6_vdmpyhvsat: return arch < ARCH_V69 ? &multipliers : NULL;
    default: return NULL;
    }
}

static const Need *need_of(const Row *row, Arch arch) {
    static const Need *const needs[UNIT_COUNT] = {
        [UNIT_CVI_VA] = &any_one,
        [UNIT_CVI_VM_LD] = &any_one,
        [UNIT_CVI_VM_ST] = &any_one,
        [UNIT_CVI_GATHER] = &any_one,
        [UNIT_CVI_SCATTER] = &any_one,
        [UNIT_CVI_VA_DV] = &any_pair,
        [UNIT_CVI_GATHER_DV] = &any_pair,
        [UNIT_CVI_SCATTER_DV] = &any_pair,
        [UNIT_CVI_VX] = &multiplier,
        [UNIT_CVI_VX_LATE] = &multiplier,
        [UNIT_CVI_VX_DV] = &multipliers,
        [UNIT_CVI_VP] = &permute,
        [UNIT_CVI_VM_VP_LDU] = &permute,
        [UNIT_CVI_VM_STU] = &permute,
        [UNIT_CVI_VS] = &shift,
        [UNIT_CVI_VP_VS] = &permute_and_shift,
        [UNIT_CVI_VS_VX] = &permute_or_shift,
        [UNIT_CVI_HIST] = &all,
        [UNIT_CVI_4SLOT_MPY] = &all,
    };
    if (row->flags & ROW_TMP) return &none; // a copy has a multiplier's class, but is only a renaming
    return earlier_need(row, arch) ?: needs[row->unit] ?: &none;
}

HvxUsage hvx_units_take(HvxUsage usage, const Row *row, Arch arch) {
    const Need *need = need_of(row, arch);
    if (need == &none) return usage;
    HvxUsage after = 0;
    FOR_EACH_BIT(taken, usage) {
        for (unsigned i = 0; i < MOST_CHOICES && need->choices[i]; i++)
            if (!(taken & need->choices[i])) after |= 1U << (taken | need->choices[i]);
    }
    return after;
}

const char *hvx_units_needed(const Row *row, Arch arch) { return need_of(row, arch)->text; }

unsigned hvx_units_least(const Row *row, Arch arch, unsigned among) {
    const uint8_t *choices = need_of(row, arch)->choices;
    int least = __builtin_popcount(choices[0] & among);
    for (unsigned i = 1; i < MOST_CHOICES && choices[i]; i++)
        if (__builtin_popcount(choices[i] & among) < least) least = __builtin_popcount(choices[i] & among);
    return (unsigned)least;
}
