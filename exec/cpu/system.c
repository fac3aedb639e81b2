#include "exec/cpu/system.h"

static const uint32_t SYSCFG_READ_ONLY = 0x80001c00;

static uint64_t counted_cycles(const Cpu *cpu) {
    return cpu->system->reg[SREG_SYSCFG] & SYSCFG_COUNT_CYCLES ? cpu_cycles(cpu) : 0;
}

static uint64_t pcycle(const Cpu *cpu) { return cpu->system->cycle_offset + counted_cycles(cpu); }
static void set_pcycle(Cpu *cpu, uint64_t value) { cpu->system->cycle_offset = value - counted_cycles(cpu); }

// NULL for a register that holds nothing.
static uint32_t *storage(System *system, unsigned thread, unsigned number) {
    if (thread >= HARDWARE_THREADS) return NULL;
    SystemThread *own = &system->threads[thread];
    if (number == SREG_BADVA) return &own->reg[own->reg[SREG_SSR] & SSR_BVS ? SREG_BADVA1 : SREG_BADVA0];
    if (number < SREG_G0) return number < SREG_EVB ? &own->reg[number] : &system->reg[number];
    return number - SREG_G0 < sizeof own->guest / sizeof *own->guest ? &own->guest[number - SREG_G0] : NULL;
}

uint32_t system_read(const Cpu *cpu, unsigned thread, unsigned number) {
    const uint32_t *stored = storage(cpu->system, thread, number);
    unsigned half_shift = number % 2 * 32;
    switch (number) {
    case SREG_HTID: return thread;
    case SREG_PCYCLELO ... SREG_PCYCLEHI:
    case SREG_GPCYCLELO ... SREG_GPCYCLEHI: return pcycle(cpu) >> half_shift;
    case SREG_TIMERLO ... SREG_TIMERHI: return cpu_timer(cpu) >> half_shift;
    default: return stored ? *stored : 0;
    }
}

void system_write(Cpu *cpu, unsigned thread, unsigned number, uint32_t value) {
    uint32_t *stored = storage(cpu->system, thread, number);
    uint64_t cycles = pcycle(cpu);
    if (!stored) return;
    switch (number) {
    case SREG_MODECTL:
    case SREG_CFGBASE:
    case SREG_REV: break;
    case SREG_ELR: *stored = value & ~3U; break;
    case SREG_EVB:
        *stored = value;
        cpu->system->has_vectors = true;
        break;
    case SREG_SYSCFG:
        *stored = (*stored & SYSCFG_READ_ONLY) | (value & ~SYSCFG_READ_ONLY);
        set_pcycle(cpu, cycles);
        break;
    case SREG_PCYCLELO: set_pcycle(cpu, (cycles >> 32 << 32) | value); break;
    case SREG_PCYCLEHI: set_pcycle(cpu, (uint64_t)value << 32 | (uint32_t)cycles); break;
    default: *stored = value;
    }
}

void system_resume(Cpu *cpu, uint32_t threads) {
    cpu->system->reg[SREG_MODECTL] &= ~((threads & ALL_THREADS) << MODECTL_WAITING_SHIFT);
}

void system_start(Cpu *cpu, uint32_t threads) {
    threads &= ALL_THREADS & ~(1U << cpu->hardware_thread);
    cpu->system->reg[SREG_MODECTL] |= threads;
    system_resume(cpu, threads);
    for (; threads; threads &= threads - 1) {
        SystemThread *started = &cpu->system->threads[__builtin_ctz(threads)];
        started->starting = true;
        started->wanted = LOCK_NONE;
        started->imprecise = CAUSE_NONE;
    }
}

void system_stop(Cpu *cpu) { cpu->system->reg[SREG_MODECTL] &= ~(1U << cpu->hardware_thread); }

void system_wait(Cpu *cpu) { cpu->system->reg[SREG_MODECTL] |= 1U << (MODECTL_WAITING_SHIFT + cpu->hardware_thread); }

void system_raise_nmi(Cpu *cpu, uint32_t threads) {
    for (threads &= cpu->system->reg[SREG_MODECTL] & ALL_THREADS; threads; threads &= threads - 1)
        cpu->system->threads[__builtin_ctz(threads)].imprecise = CAUSE_NMI;
}

static void grant(System *system, SystemThread *thread, Lock lock) {
    system->reg[SREG_SYSCFG] |= lock;
    thread->held |= lock;
    thread->wanted = LOCK_NONE;
}

void system_lock(Cpu *cpu, Lock lock) {
    if (cpu->system->reg[SREG_SYSCFG] & lock)
        system_thread(cpu)->wanted = lock;
    else
        grant(cpu->system, system_thread(cpu), lock);
}

// The lock goes to the next thread in line, so that none starves.
void system_unlock(Cpu *cpu, Lock lock) {
    if (!(system_thread(cpu)->held & lock)) return;
    system_thread(cpu)->held &= ~lock;
    cpu->system->reg[SREG_SYSCFG] &= ~lock;
    for (unsigned step = 1; step < HARDWARE_THREADS; step++) {
        SystemThread *next = &cpu->system->threads[(cpu->hardware_thread + step) % HARDWARE_THREADS];
        if (next->wanted != lock) continue;
        grant(cpu->system, next, lock);
        return;
    }
}
