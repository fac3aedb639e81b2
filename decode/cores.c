#include "decode/cores.h"

#include <string.h>

// Public sources describe V60, V66 and V68. Where they say nothing of a core, it is like the one before it.
// clang-format off
const Core cores[] = {
    //                      vector  REV  threads,HVX TLB  L1: I, D  L2, line   table   trace   VTCM, KB     timer
    {ARCH_V60, "v60", 60,   64, 0x4060,  4, 4,      128, 32, 32,   512,  64, 0xd818, 0xd805, 0xd820,  256, 2},
    {ARCH_V62, "v62", 62,   64, 0x4062,  4, 4,      128, 32, 32,   512,  64, 0xd818, 0xd805, 0xd820,  256, 2},
    {ARCH_V65, "v65", 65,   64, 0x4065,  4, 4,      128, 32, 32,   512,  64, 0xd818, 0xd805, 0xd820,  256, 3},
    {ARCH_V66, "v66", 66,  128, 0x4066,  4, 4,      128, 32, 16,  1024, 128, 0xd818, 0xd805, 0xd820,  256, 3},
    {ARCH_V67, "v67", 67,  128, 0x4067,  4, 4,      128, 32, 16,  1024, 128, 0xd818, 0xd805, 0xd820,  256, 3},
    {ARCH_V68, "v68", 68,  128, 0x8d68,  6, 4,      128, 32, 16,  1024, 128, 0xde00, 0xd819, 0xd840, 4096, 3},
    {ARCH_V69, "v69", 69,  128, 0x8c69,  6, 4,      128, 32, 16,  1024, 128, 0xde00, 0xd819, 0xd900, 8192, 3},
    {ARCH_V71, "v71", 71,  128, 0x4071,  6, 4,      128, 32, 16,  1024, 128, 0xd818, 0xd819, 0xd900, 8192, 3},
    {ARCH_V73, "v73", 73,  128, 0x8c73,  6, 4,      128, 32, 16,  1024, 128, 0xd818, 0xd819, 0xd900, 8192, 3},
    {ARCH_V75, "v75", 75,  128, 0x8c75,  6, 4,      128, 32, 16,  1024, 128, 0xd818, 0xd819, 0xd900, 8192, 3},
    {ARCH_V79, "v79", 79,  128, 0x8c79,  6, 4,      128, 32, 16,  1024, 128, 0xd818, 0xd819, 0xd900, 8192, 3},
    {ARCH_V81, "v81", 81,  128, 0x8081,  6, 4,      128, 32, 16,  1024, 128, 0xd818, 0xd819, 0xd900, 8192, 3},
};
// clang-format on

const Core *core_named(const char *name) {
    FOR_EACH_CORE(core)
        if (!strcmp(core->name, name)) return core;
    return NULL;
}

const Core *core_numbered(uint64_t number) {
    FOR_EACH_CORE(core)
        if (core->number == number) return core;
    return NULL;
}

const Core *core_nearest(Arch arch) {
    const Core *core = &cores[CORE_COUNT - 1];
    while (core > cores && core->arch > arch) core--;
    return core;
}
