// The bare-metal machine that programs linked with the SDK's standalone runtime or with picolibc expect.
#pragma once

#include "sim/os.h"
#include "decode/cores.h"

extern const Os standalone_os;

// What the REV register reads on that core.
static inline uint32_t core_revision(Arch arch) { return core_nearest(arch)->revision; }
