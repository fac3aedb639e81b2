// What supervisor code sees of a V60 core beyond a thread's own registers: system registers, the TLB, the locks and the
// other hardware threads. It is plain data, so copying the bytes saves it, though a TLB is put back through
// exec/memory/mmu.h.
#pragma once

#include "exec/cpu/state.h"
#include "exec/cpu/tlb.h"

enum { HARDWARE_THREADS = 4, ALL_THREADS = (1 << HARDWARE_THREADS) - 1 };

enum {
    SREG_SGP0,
    SREG_SGP1,
    SREG_STID,
    SREG_ELR,
    SREG_BADVA0,
    SREG_BADVA1,
    SREG_SSR,
    SREG_CCR,
    SREG_HTID,
    SREG_BADVA,
    SREG_IMASK,
    SREG_EVB = 16, // those before it exist in each thread
    SREG_MODECTL,
    SREG_SYSCFG,
    SREG_IPEND = 20,
    SREG_IAD = 22,
    SREG_CFGBASE = 27,
    SREG_DIAG,
    SREG_REV,
    SREG_PCYCLELO,
    SREG_PCYCLEHI,
    SREG_TIMERLO = 56,
    SREG_TIMERHI,
    SREG_G0 = 128, // the guest's registers follow
    SREG_GPCYCLELO = SREG_G0 + 24,
    SREG_GPCYCLEHI,
};

enum {
    SSR_CAUSE = 0xff,
    SSR_ASID_SHIFT = 8,
    SSR_UM = 1 << 16,
    SSR_EX = 1 << 17,
    SSR_IE = 1 << 18,
    SSR_GM = 1 << 19,
    SSR_V0 = 1 << 20,
    SSR_V1 = 1 << 21,
    SSR_BVS = 1 << 22,
    SSR_XE_SHIFT = 31,

    SYSCFG_MMU = 1 << 0,
    SYSCFG_GIE = 1 << 4,
    SYSCFG_COUNT_CYCLES = 1 << 6,
    SYSCFG_V2X = 1 << 7,

    STID_PRIORITY_SHIFT = 16,
    MODECTL_WAITING_SHIFT = 16,
};

// Each is its bit in SYSCFG.
typedef enum Lock { LOCK_NONE = 0, LOCK_TLB = 1 << 11, LOCK_K0 = 1 << 12 } Lock;

// Event.number of a STOP_SYSTEM.
typedef enum SystemStop { SYSTEM_CHANGED, SYSTEM_YIELDED, SYSTEM_RETURNED } SystemStop;

typedef struct SystemThread {
    uint32_t reg[SREG_EVB];
    uint32_t guest[4];
    unsigned held;   // Lock bits
    Lock wanted;     // it is stalled until this is handed to it
    Cause imprecise; // an event that it has yet to take
    bool starting;   // it has yet to take the reset event
} SystemThread;

typedef struct System {
    uint32_t reg[SREG_G0]; // from SREG_EVB on
    uint64_t cycle_offset; // PCYCLE, less all the cycles of the run while it is counting
    bool has_vectors;      // EVB has been written
    SystemThread threads[HARDWARE_THREADS];
    Tlb tlb;
} System;

static inline SystemThread *system_thread(const Cpu *cpu) { return &cpu->system->threads[cpu->hardware_thread]; }

// A register as the guest sees it, with aliases, counters and write masks. A thread that does not exist reads as 0.
uint32_t system_read(const Cpu *cpu, unsigned thread, unsigned number);
void system_write(Cpu *cpu, unsigned thread, unsigned number, uint32_t value);

// These act at once, which is precise because their instructions are alone in their packets.
void system_start(Cpu *cpu, uint32_t threads);
void system_stop(Cpu *cpu);
void system_wait(Cpu *cpu);
void system_resume(Cpu *cpu, uint32_t threads);
void system_raise_nmi(Cpu *cpu, uint32_t threads);
void system_lock(Cpu *cpu, Lock lock);
void system_unlock(Cpu *cpu, Lock lock);
