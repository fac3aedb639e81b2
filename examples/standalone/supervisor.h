// Supervisor instructions, for C and assembly. LLVM assembles some of them for V68 and later only, so these are words.
#pragma once

// clang-format off
#define START_R0       0x6460c020
#define STOP_R0        0x6460c000
#define WAIT_R0        0x6440c000
#define RESUME_R0      0x6440c020
#define NMI_R0         0x6460c040
#define SWI_R0         0x6400c000
#define CSWI_R0        0x6400c020
#define SIAD_R0        0x6480c060
#define CIAD_R0        0x6400c060
#define IASSIGNW_R0    0x6400c040
#define TLBINVASID_R0  0x6ca0c000
#define TLBW_R1_0_R2   0x6c00c200
// clang-format on

// Runs such a word with these values in r1:0 and r2, and gives r0.
#define SUPERVISOR(word, pair, third)                                                        \
    ({                                                                                       \
        unsigned long long pair_ = (pair);                                                   \
        unsigned third_ = (third);                                                           \
        register unsigned r0_ __asm__("r0") = pair_, r1_ __asm__("r1") = pair_ >> 32;        \
        register unsigned r2_ __asm__("r2") = third_;                                        \
        __asm__ volatile(".word %3" : "+r"(r0_) : "r"(r1_), "r"(r2_), "i"(word) : "memory"); \
        (unsigned)r0_;                                                                       \
    })

#define READ_SYSTEM(name)                                            \
    ({                                                               \
        unsigned value_;                                             \
        __asm__ volatile("%0 = " #name : "=r"(value_) : : "memory"); \
        value_;                                                      \
    })
#define WRITE_SYSTEM(name, value) ({ __asm__ volatile(#name " = %0; isync" : : "r"(value) : "memory"); })

#ifndef __ASSEMBLER__
// Bit n: thread n is on. Bit 16 + n: it waits.
static inline unsigned thread_modes(void) { return READ_SYSTEM(modectl); }
#endif
