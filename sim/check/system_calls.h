// Findings about what a program hands to the system.
#pragma once

#include "sim/check/private.h"
#include "sim/core/os_ops.h"

// Before a trap0 with this number.
bool check_system_call(Checker *checker, uint32_t trap);

bool check_use(Checker *checker, const CallUse *use);

// After a packet for which the system or DMA has touched forbidden bytes.
void report_stray(Checker *checker, CpuStop stop);
