// A checker for an engine that runs without a program. It keeps going, and logs its findings.
#pragma once

#include "tests/unit/random_case.h"
#include "exec/cpu/inspector.h"

typedef struct BareChecker BareChecker;

BareChecker *bare_checker_create(Memory *memory, HostLevel level, unsigned checks);
void bare_checker_destroy(BareChecker *checker);

// Puts the thread under it, with the arena's data as its stack. The seed picks what is undefined or forbidden.
void bare_checker_start(BareChecker *checker, Cpu *cpu, uint64_t seed);

const uint8_t *bare_checker_undefined(BareChecker *checker); // of the arena's data
const char *bare_checker_take_log(BareChecker *checker);     // since the last time
