// What supervisor code sees of a core beyond a thread's own registers: system registers, the TLB, the locks and the
// other hardware threads. It is plain data, so copying the bytes saves it, though a TLB is put back through
// exec/memory/mmu.h.
#pragma once

#include "exec/cpu/state.h"
#include "exec/cpu/tlb.h"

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
    SREG_GEVB,
    SREG_EVB = 16, // those before it exist in each thread
    SREG_MODECTL,
    SREG_SYSCFG,
    SREG_IPENDAD = 20, // IPEND alone before V65
    SREG_VID,
    SREG_VID1, // IAD before V65
    SREG_BESTWAIT,
    SREG_SCHEDCFG = 25,
    SREG_CFGBASE = 27,
    SREG_DIAG,
    SREG_REV,
    SREG_PCYCLELO,
    SREG_PCYCLEHI,
    SREG_ISDBST,
    SREG_ISDBCFG0,
    SREG_BRKPTPC0 = 36,
    SREG_BRKPTCFG0,
    SREG_BRKPTPC1,
    SREG_BRKPTCFG1,
    SREG_ISDBMBXIN,
    SREG_ISDBEN = 42,
    SREG_PMUCNT4 = 44,
    SREG_PMUCNT0 = 48,
    SREG_PMUEVTCFG = 52,
    SREG_PMUCFG,
    SREG_PMUEVTCFG1,
    SREG_TIMERLO = 56,
    SREG_TIMERHI,
    SREG_G0 = 128, // the guest's registers follow
    SREG_GELR = SREG_G0,
    SREG_GSR,
    SREG_GOSP,
    SREG_GBADVA,
    SREG_GPMUCNT4 = SREG_G0 + 16,
    SREG_GPCYCLELO = SREG_G0 + 24,
    SREG_GPCYCLEHI,
    SREG_GPMUCNT0,
    SREG_IPEND = SREG_G0 + 32, // no instruction can name these three, whose places differ from core to core
    SREG_IAD,
    SREG_CIAD, // a write does what that instruction does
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
    SSR_CE = 1 << 23,
    SSR_PE = 1 << 24,
    SSR_XA_SHIFT = 27,
    SSR_SS = 1 << 30,
    SSR_XE_SHIFT = 31,

    CCR_GIE = 1 << 24,
    CCR_GTE = 1 << 25,
    CCR_GEE = 1 << 26,
    CCR_GRE = 1 << 27,
    CCR_VV1_SHIFT = 29,

    SYSCFG_MMU = 1 << 0,
    SYSCFG_GIE = 1 << 4,
    SYSCFG_COUNT_CYCLES = 1 << 6,
    SYSCFG_V2X = 1 << 7,
    SYSCFG_PMU = 1 << 9,

    STID_PRIORITY_SHIFT = 16,
    MODECTL_WAITING_SHIFT = 16,
};

// The events that the PMU counts.
enum { PMU_PACKETS = 0x03, PMU_INSTRUCTIONS = 0x2a, PMU_HVX_PACKETS = 0x111, PMU_THREADS = 8 };

// The packets of that thread, or 0 if no number is known.
static inline unsigned pmu_thread_event(unsigned thread) {
    return thread < 6 ? 0x0c + thread : thread < PMU_THREADS ? 0x15 + thread - 6 : 0;
}

// Each is its bit in SYSCFG.
typedef enum Lock { LOCK_NONE = 0, LOCK_TLB = 1 << 11, LOCK_K0 = 1 << 12 } Lock;

// Event.number of a STOP_SYSTEM.
typedef enum SystemStop { SYSTEM_CHANGED, SYSTEM_YIELDED, SYSTEM_RETURNED } SystemStop;

typedef struct SystemThread {
    uint32_t reg[SREG_EVB];
    uint32_t guest[4];
    unsigned held;     // Lock bits
    Lock wanted;       // it is stalled until this is handed to it
    Cause imprecise;   // an event that it has yet to take
    bool starting;     // it has yet to take the reset event
    Counters counters; // as they were when it last stopped running
} SystemThread;

typedef struct System {
    uint32_t reg[SREG_G0]; // from SREG_EVB on
    uint64_t cycle_offset; // PCYCLE, less all the cycles of the run while it is counting
    bool has_vectors;      // EVB has been written
    const Core *core;
    unsigned thread_count;
    uint32_t pending, disabled; // IPEND and IAD
    uint32_t acknowledged;      // interrupts that ciad has named, until the interrupt controller has heard of it
    uint32_t lacking;           // threads that start has named and the core lacks, until that is reported
    uint32_t hvx_packets;       // that have run while the PMU counted them
    SystemThread threads[MAX_HARDWARE_THREADS];
    Tlb tlb;
} System;

static inline SystemThread *system_thread(const Cpu *cpu) { return &cpu->system->threads[cpu->hardware_thread]; }

static inline uint32_t system_all_threads(const System *system) { return (1U << system->thread_count) - 1; }

// V65 changed the system: IPEND and IAD in one register, write masks, a scheduler, a PMU and events for guests.
static inline bool system_is_later(const System *system) { return system->core->arch >= ARCH_V65; }

// A register as the guest sees it, with aliases, counters and write masks. A thread that does not exist reads as 0.
uint32_t system_read(const Cpu *cpu, unsigned thread, unsigned number);
void system_write(Cpu *cpu, unsigned thread, unsigned number, uint32_t value);

bool system_counts_hvx_packets(const System *system);

// Whether a write to it can do no more than change what is read there.
bool system_is_scratch(unsigned number);

// These act at once, which is precise because their instructions are alone in their packets.
void system_start(Cpu *cpu, uint32_t threads);
void system_stop(Cpu *cpu);
void system_wait(Cpu *cpu);
void system_resume(Cpu *cpu, uint32_t threads);
void system_raise_nmi(Cpu *cpu, uint32_t threads);
void system_lock(Cpu *cpu, Lock lock);
void system_unlock(Cpu *cpu, Lock lock);
