#include "decode/cores.h"

#include <string.h>

const Core cores[] = {
    {ARCH_V60, "v60", 60, 64},  {ARCH_V62, "v62", 62, 64},  {ARCH_V65, "v65", 65, 64},
    {ARCH_V66, "v66", 66, 128}, {ARCH_V67, "v67", 67, 128}, {ARCH_V68, "v68", 68, 128},
    {ARCH_V69, "v69", 69, 128}, {ARCH_V71, "v71", 71, 128}, {ARCH_V73, "v73", 73, 128},
};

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
