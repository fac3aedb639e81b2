// Deciding what becomes of a finding, and putting it in words.
//
//     if (!finding_begin(checker, CHECK_HEAP, "heap overrun")) return finding_is_passed(checker);
//     finding_say(checker, ...);
//     return finding_end(checker, reg);
//
// Wherever a function of the checker gives a bool, true means that the packet may go on.
#pragma once

#include "sim/check/heap.h"

enum { NO_OPERAND = UINT8_MAX };

// False if there is nothing to say: in fast code, or if the finding is suppressed or has been reported already.
bool finding_begin(Checker *checker, CheckKind check, const char *title);
static inline bool finding_is_passed(const Checker *checker) { return !checker->is_fast; }

// The first adds to the line under the instruction, and the second adds whole lines below the packet.
__attribute__((format(printf, 2, 3))) void finding_say(Checker *checker, const char *format, ...);
__attribute__((format(printf, 2, 3))) void finding_advise(Checker *checker, const char *format, ...);
void finding_add_trace(Checker *checker, const char *sentence, uint32_t trace);

// Gives the finding the title for an access to that forbidden address.
void finding_title_at(Checker *checker, uint32_t address);

// Says "0x... is 4 bytes past the end of a block of 40 bytes at 0x...", and adds where that was allocated and freed.
void finding_say_position(Checker *checker, uint32_t address);

// Says "bytes 96-127", or "lanes 24-31", for the lanes of that size in which `marks` has a byte that is not zero.
void finding_say_lanes(Checker *checker, const uint8_t *marks, unsigned size, unsigned lane_bytes);

// The report points at that register, if the instruction names it.
bool finding_end(Checker *checker, unsigned reg);

// The same for a packet that has run and stopped its thread in this way.
void finding_end_late(Checker *checker, CpuStop stop);

// For a packet that the checker has stopped.
void finding_halt(Checker *checker, CpuStop stop);
