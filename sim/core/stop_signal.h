// The Linux signal that stands for a fault or a trap that nothing serves.
#pragma once

#include "exec/cpu/cpu.h"

int signal_for_stop(CpuStop stop, const Event *event);
