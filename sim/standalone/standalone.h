// The bare-metal machine that programs linked with the SDK's standalone runtime or with picolibc expect.
#pragma once

#include "sim/os.h"

extern const Os standalone_os;
