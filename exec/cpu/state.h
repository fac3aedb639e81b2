// The state of one hardware thread.
#pragma once

#include "exec/memory/memory.h"
#include "decode/isa.h"

enum {
    MAX_VECTOR_BYTES = 128,
    SCALAR_SLOTS = REG_V0,                        // the registers, then the planner's temporaries
    VECTOR_SLOTS = REG_VECTOR_END - REG_V0 + 21,  // likewise
    GATHER_MASK_SLOT = REG_V0 + VECTOR_SLOTS - 1, // which bytes of vtmp a gather has found
    SLOT_PROBED = SCALAR_SLOTS - 1,               // the address that the last probe has checked
    WATCH_MAX_SOURCES = 3,                        // as in exec/hooks/watch.h
    CYCLES_PER_PACKET = 2,                        // as hexagon-sim counts without its timing model
};

enum {
    USR_OVERFLOW = 1 << 0,
    USR_FLOAT_INVALID = 1 << 1,
    USR_FLOAT_DIVIDE_BY_ZERO = 1 << 2,
    USR_FLOAT_OVERFLOW = 1 << 3,
    USR_FLOAT_UNDERFLOW = 1 << 4,
    USR_FLOAT_INEXACT = 1 << 5,
    USR_LPCFG_SHIFT = 8,
    USR_FLUSH_SINGLES = 1 << 17, // in HVX
    USR_ROUNDING_SHIFT = 22,
    USR_SATURATE_F8 = 1 << 24, // from V79 on
    USR_TRAP_ENABLE_SHIFT = 25,
};

// The architecture's numbers for exceptions.
typedef enum Cause {
    CAUSE_NONE = 0,
    CAUSE_HOST_MEMORY = 0x01, // a bus error: the host could not commit the page
    CAUSE_DOUBLE_EXCEPTION = 0x03,
    CAUSE_FETCH_DENIED = 0x11,
    CAUSE_FETCH_NOT_USER = 0x12,
    CAUSE_INVALID_PACKET = 0x15,
    CAUSE_HVX_DISABLED = 0x16,
    CAUSE_NEEDS_GUEST = 0x1a,
    CAUSE_NEEDS_MONITOR = 0x1b,
    CAUSE_DOUBLE_WRITE = 0x1d,
    CAUSE_MISALIGNED_PC = 0x1e,
    CAUSE_MISALIGNED_LOAD = 0x20,
    CAUSE_MISALIGNED_STORE = 0x21,
    CAUSE_LOAD_DENIED = 0x22,
    CAUSE_STORE_DENIED = 0x23,
    CAUSE_LOAD_NOT_USER = 0x24,
    CAUSE_STORE_NOT_USER = 0x25,
    CAUSE_OUTSIDE_VTCM = 0x26,
    CAUSE_STACK_LIMIT = 0x27,
    CAUSE_NMI = 0x43,
    CAUSE_SEVERAL_MATCHES = 0x44,
    CAUSE_FETCH_MISSED = 0x60, // these four are TLB misses
    CAUSE_NEXT_PAGE_MISSED = 0x61,
    CAUSE_LOAD_MISSED = 0x70,
    CAUSE_STORE_MISSED = 0x71,
    CAUSE_SINGLE_STEP = 0x80,
    CAUSE_FINDING = 0x5f, // not the architecture's: the checker has stopped the packet
} Cause;

static inline bool cause_is_miss(Cause cause) { return cause >= CAUSE_FETCH_MISSED && cause <= CAUSE_STORE_MISSED; }

// Whether there was no packet to run.
static inline bool cause_is_of_fetch(Cause cause) {
    return cause == CAUSE_FETCH_DENIED || cause == CAUSE_FETCH_NOT_USER || cause == CAUSE_MISALIGNED_PC ||
           cause == CAUSE_FETCH_MISSED || cause == CAUSE_NEXT_PAGE_MISSED;
}

typedef enum Privilege { PRIVILEGE_USER, PRIVILEGE_GUEST, PRIVILEGE_MONITOR } Privilege;

// Why a thread stopped running.
typedef enum CpuStop {
    STOP_NONE,        // it ran all the packets it was given
    STOP_FAULT,       // the packet at PC had no effect
    STOP_TRAP0,       // from here on, the packet is complete and PC is the next one
    STOP_TRAP1,       //
    STOP_BREAKPOINT,  // brkpt
    STOP_FLOAT_TRAP,  // a floating-point exception whose trap USR enables
    STOP_SYSTEM,      // it may have changed a device or the System, which only a bare-metal thread has
    STOP_LONG_PACKET, // it may have taken long, so the time limit and signals need a look
} CpuStop;

// The details of the last stop.
typedef struct Event {
    Cause cause;      // of a fault
    uint32_t number;  // of a trap
    uint32_t packet;  // address of the packet that raised it
    uint32_t address; // of the access or fetch that failed
    uint32_t size;    // of that access
    unsigned slot;    // that made it
    int insn;         // index of the guilty instruction in Packet.insns, or -1
} Event;

typedef struct Counters {
    uint64_t packets, instructions, hvx_instructions;
} Counters;

// Scratch space of the fast engines, which means nothing between runs.
typedef struct Runner {
    const struct JumpEntry *jumps;
    int64_t fuel, first_fuel;
    struct Op *op;
    struct Op *unsteady; // at which compiled code hands over too often, or NULL
    struct NativeCode *native;
    const void **native_jumps;
    uintptr_t stack_limit;
    uint32_t float_mode; // the guest's, while vector code has set it aside
    uint32_t sources[WATCH_MAX_SOURCES];
    uint64_t pace; // as in exec/hooks/pace.h
} Runner;

typedef enum DmaState { DMA_IDLE, DMA_RUNNING, DMA_FAULTED, DMA_CIRCULAR, DMA_RESTARTED } DmaState;

// Where a thread's user DMA has stopped.
typedef struct DmaEngine {
    DmaState state;
    bool has_reported; // its error; until then, a program must take it to be running
    uint32_t descriptor, row, column;
    uint32_t mark, count; // for finding a circle
} DmaEngine;

// What the checker knows of the stack that a thread is on.
typedef struct StackRange {
    uint32_t floor, top; // between these, what lies below the stack pointer is dead
    uint32_t limit;      // below which it overflows, or 0
    uint32_t margin;     // by which the floor may be kept below the deepest frame
    bool is_whole;       // nothing but this stack lies between the limit and the top
    bool is_settled;     // false once the system may have moved the thread to another
} StackRange;

// The checker's state for one thread.
typedef struct CpuShadow {
    StackRange stack;
    uint32_t undefined[UINT8_MAX + 1]; // by slot: a scalar's undefined bits, or whether a vector has any
    _Alignas(MAX_VECTOR_BYTES) uint8_t vector[VECTOR_SLOTS][MAX_VECTOR_BYTES]; // those of a vector that has
} CpuShadow;

typedef struct Cpu {
    uint32_t reg[SCALAR_SLOTS]; // by REG_ number; control registers go through cpu_read and cpu_write
    Runner runner;
    Memory *memory;
    Arch arch;
    Privilege privilege;
    unsigned vector_bytes; // 64 or 128
    bool hvx_enabled;
    bool allow_misaligned;
    bool runs_slowly;        // the System must see each packet, as for SSR.SS
    bool has_qemu_registers; // all 32 control registers exist on every core, with QEMU's counters in c20 to c22
    Counters counters;
    Event event;
    DmaEngine dma;
    struct System *system;      // of a bare-metal thread, or NULL
    unsigned hardware_thread;   // its number there
    uint64_t packets_of_others; // that other threads have run, for the cycle counters
    uint64_t idle_time;         // by which the machine's clock is ahead of its packets
    uint32_t megahertz;         // with a timing model, which counts the next two; otherwise 0
    uint64_t cycles;            // that this thread has reached
    uint64_t cycles_of_machine; // the most that any had when this one last began to run
    _Alignas(MAX_VECTOR_BYTES) uint8_t vector[VECTOR_SLOTS][MAX_VECTOR_BYTES]; // a Q register has 0 or 0xff per byte
    struct Inspector *inspector;                                               // or NULL
    CpuShadow shadow;
} Cpu;

// For a register that the host has written.
static inline void cpu_define(Cpu *cpu, unsigned reg) {
    cpu->shadow.undefined[reg] = 0;
    for (unsigned i = REG_P0; reg == REG_P3_0 && i <= REG_P3; i++) cpu->shadow.undefined[i] = 0;
    if (reg == REG_SP) cpu->shadow.stack.is_settled = false;
}

// For when the system has given the thread other registers. They count as defined.
static inline void cpu_forget_shadow(Cpu *cpu) {
    __builtin_memset(cpu->shadow.undefined, 0, sizeof cpu->shadow.undefined);
    cpu->shadow.stack.is_settled = false;
}

static inline uint64_t cycles_to_time(uint64_t cycles, uint32_t megahertz) {
    return cycles / megahertz * 1000 + cycles % megahertz * 1000 / megahertz;
}

// The machine's clock, in nanoseconds. Threads take turns, so without a timing model the packets of all of them count.
static inline uint64_t cpu_time(const Cpu *cpu) {
    uint64_t latest = cpu->cycles > cpu->cycles_of_machine ? cpu->cycles : cpu->cycles_of_machine;
    if (cpu->megahertz) return cycles_to_time(latest, cpu->megahertz) + cpu->idle_time;
    return cpu->counters.packets + cpu->packets_of_others + cpu->idle_time;
}

// What UTIMER and TIMER read. They run at 19.2 MHz, which is 12 ticks in 625 ns.
enum { TIMER_HERTZ = 19200000 };
static inline uint64_t cpu_timer(const Cpu *cpu) { return cpu_time(cpu) / 625 * 12 + cpu_time(cpu) % 625 * 12 / 625; }

// Since the run began. They stop while every thread waits.
static inline uint64_t cpu_cycles(const Cpu *cpu) {
    return cpu->megahertz ? cpu->cycles : (cpu->counters.packets + cpu->packets_of_others) * CYCLES_PER_PACKET;
}

static inline bool cpu_has_plain_frames(const Cpu *cpu) { return !cpu->reg[REG_FRAMEKEY] && !cpu->reg[REG_FRAMELIMIT]; }

static inline uint8_t *cpu_vector(Cpu *cpu, unsigned reg) { return cpu->vector[reg - REG_V0]; }

// What any write to a vector register but a qfloat result does.
static inline void cpu_clear_extension(Cpu *cpu, unsigned reg) {
    if (has_extension(cpu->arch, reg)) __builtin_memset(cpu_vector(cpu, extension_of(reg)), 0, MAX_VECTOR_BYTES);
}
