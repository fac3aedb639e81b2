#include "exec/cpu/system.h"

enum { PMU_COUNTERS = 8 };

static const uint32_t SYSCFG_READ_ONLY = 0x80001c00;

// The bits that a write leaves alone.
static uint32_t read_only_bits(const System *system, unsigned number) {
    static const uint32_t later[SREG_G0] = {
        [SREG_STID] = 0xff00ff00,      [SREG_CCR] = 0x10e0ff24,       [SREG_GEVB] = 0xff,
        [SREG_VID] = 0xfc00fc00,       [SREG_VID1] = 0xfc00fc00,      [SREG_BESTWAIT] = 0xfffffe00,
        [SREG_SCHEDCFG] = 0xfffffee0,  [SREG_ISDBST] = UINT32_MAX,    [SREG_ISDBCFG0] = 0xe0000000,
        [SREG_BRKPTPC0] = 3,           [SREG_BRKPTCFG0] = 0xfc007000, [SREG_BRKPTPC1] = 3,
        [SREG_BRKPTCFG1] = 0xfc007000, [SREG_ISDBMBXIN] = UINT32_MAX, [SREG_ISDBEN] = 0xfffffffe,
    };
    switch (number) {
    case SREG_MODECTL:
    case SREG_CFGBASE:
    case SREG_REV: return UINT32_MAX;
    case SREG_ELR: return 3;
    case SREG_SYSCFG: return SYSCFG_READ_ONLY;
    default: return system_is_later(system) && number < SREG_G0 ? later[number] : 0;
    }
}

static uint64_t counted_cycles(const Cpu *cpu) {
    return cpu->system->reg[SREG_SYSCFG] & SYSCFG_COUNT_CYCLES ? cpu_cycles(cpu) : 0;
}

static uint64_t pcycle(const Cpu *cpu) { return cpu->system->cycle_offset + counted_cycles(cpu); }
static void set_pcycle(Cpu *cpu, uint64_t value) { cpu->system->cycle_offset = value - counted_cycles(cpu); }

// Like PCYCLE, a counter of the PMU holds its value less all its events since the run began.
static unsigned counter_register(unsigned counter) { return (counter < 4 ? SREG_PMUCNT0 : SREG_PMUCNT4) + counter % 4; }

// 0 while it does not count.
static unsigned counted_event(const System *system, unsigned counter) {
    const uint32_t *reg = system->reg;
    if (!(reg[SREG_SYSCFG] & SYSCFG_PMU) || !system_is_later(system)) return 0;
    unsigned low = reg[counter < 4 ? SREG_PMUEVTCFG : SREG_PMUEVTCFG1] >> counter % 4 * 8 & 0xff;
    return (reg[SREG_PMUCFG] >> 2 * counter & 3) << 8 | low;
}

static uint32_t counted_events(const Cpu *cpu, unsigned counter) {
    const System *system = cpu->system;
    unsigned event = counted_event(system, counter);
    uint32_t count = event == PMU_HVX_PACKETS ? system->hvx_packets : 0;
    for (unsigned thread = 0; event && thread < system->thread_count; thread++) {
        const Counters *counters = thread == cpu->hardware_thread ? &cpu->counters : &system->threads[thread].counters;
        if (event == PMU_PACKETS || event == pmu_thread_event(thread)) count += counters->packets;
        if (event == PMU_INSTRUCTIONS) count += counters->instructions;
    }
    return count;
}

bool system_counts_hvx_packets(const System *system) {
    for (unsigned counter = 0; system->reg[SREG_SYSCFG] & SYSCFG_PMU && counter < PMU_COUNTERS; counter++)
        if (counted_event(system, counter) == PMU_HVX_PACKETS) return true;
    return false;
}

static uint32_t read_counter(const Cpu *cpu, unsigned counter) {
    return cpu->system->reg[counter_register(counter)] + counted_events(cpu, counter);
}

static void set_counter(Cpu *cpu, unsigned counter, uint32_t value) {
    cpu->system->reg[counter_register(counter)] = value - counted_events(cpu, counter);
}

// Writes a register that says what is counted, and keeps the counts.
static void configure_counters(Cpu *cpu, uint32_t *stored, uint32_t value) {
    uint64_t cycles = pcycle(cpu);
    uint32_t counts[PMU_COUNTERS];
    for (unsigned counter = 0; counter < PMU_COUNTERS; counter++) counts[counter] = read_counter(cpu, counter);
    *stored = value;
    for (unsigned counter = 0; counter < PMU_COUNTERS; counter++) set_counter(cpu, counter, counts[counter]);
    set_pcycle(cpu, cycles);
}

// NULL for a register that holds nothing.
static uint32_t *storage(System *system, unsigned thread, unsigned number) {
    if (thread >= system->thread_count) return NULL;
    SystemThread *own = &system->threads[thread];
    switch (number) {
    case SREG_BADVA: return &own->reg[own->reg[SREG_SSR] & SSR_BVS ? SREG_BADVA1 : SREG_BADVA0];
    case SREG_IPENDAD: return system_is_later(system) ? NULL : &system->pending;
    case SREG_VID1: return system_is_later(system) ? &system->reg[number] : &system->disabled;
    case SREG_IPEND: return &system->pending;
    case SREG_IAD ... SREG_CIAD: return &system->disabled;
    case SREG_GELR ... SREG_GBADVA: return &own->guest[number - SREG_G0];
    default: return number < SREG_EVB ? &own->reg[number] : number < SREG_G0 ? &system->reg[number] : NULL;
    }
}

uint32_t system_read(const Cpu *cpu, unsigned thread, unsigned number) {
    const System *system = cpu->system;
    const uint32_t *stored = storage(cpu->system, thread, number);
    uint32_t ssr = system_thread(cpu)->reg[SREG_SSR];
    unsigned half_shift = number % 2 * 32;
    switch (number) {
    case SREG_HTID: return thread;
    case SREG_IPENDAD: return stored ? *stored : system->disabled << 16 | (uint16_t)system->pending;
    case SREG_PCYCLELO ... SREG_PCYCLEHI: return pcycle(cpu) >> half_shift;
    case SREG_GPCYCLELO ... SREG_GPCYCLEHI:
        return ssr & SSR_CE || !system_is_later(system) ? pcycle(cpu) >> half_shift : 0;
    case SREG_PMUCNT4 ... SREG_PMUCNT0 + 3: return read_counter(cpu, (number - SREG_PMUCNT0) % PMU_COUNTERS);
    case SREG_GPMUCNT0 ... SREG_GPMUCNT0 + 3: return ssr & SSR_PE ? read_counter(cpu, number - SREG_GPMUCNT0) : 0;
    case SREG_GPMUCNT4 ... SREG_GPMUCNT4 + 3: return ssr & SSR_PE ? read_counter(cpu, number - SREG_GPMUCNT4 + 4) : 0;
    case SREG_TIMERLO ... SREG_TIMERHI: return cpu_timer(cpu) >> half_shift;
    default: return stored ? *stored : 0;
    }
}

void system_write(Cpu *cpu, unsigned thread, unsigned number, uint32_t value) {
    System *system = cpu->system;
    uint32_t *stored = storage(system, thread, number), kept = read_only_bits(system, number);
    if (!stored) return;
    value = (*stored & kept) | (value & ~kept);
    switch (number) {
    case SREG_EVB:
        *stored = value;
        system->has_vectors = true;
        break;
    case SREG_SYSCFG:
    case SREG_PMUEVTCFG:
    case SREG_PMUEVTCFG1:
    case SREG_PMUCFG: configure_counters(cpu, stored, value); break;
    case SREG_PMUCNT4 ... SREG_PMUCNT0 + 3: set_counter(cpu, (number - SREG_PMUCNT0) % PMU_COUNTERS, value); break;
    case SREG_PCYCLELO: set_pcycle(cpu, (pcycle(cpu) >> 32 << 32) | value); break;
    case SREG_PCYCLEHI: set_pcycle(cpu, (uint64_t)value << 32 | (uint32_t)pcycle(cpu)); break;
    case SREG_CIAD:
        *stored &= ~value;
        system->acknowledged |= value;
        break;
    default: *stored = value;
    }
}

bool system_is_scratch(unsigned number) {
    return number <= SREG_SGP1 || (number >= SREG_ELR && number <= SREG_BADVA1) ||
           (number >= SREG_G0 && number < SREG_IPEND);
}

void system_resume(Cpu *cpu, uint32_t threads) {
    cpu->system->reg[SREG_MODECTL] &= ~(threads << MODECTL_WAITING_SHIFT);
}

void system_start(Cpu *cpu, uint32_t threads) {
    cpu->system->lacking |= threads & ~system_all_threads(cpu->system);
    threads &= system_all_threads(cpu->system) & ~(1U << cpu->hardware_thread);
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
    threads &= cpu->system->reg[SREG_MODECTL] & system_all_threads(cpu->system);
    for (; threads; threads &= threads - 1) cpu->system->threads[__builtin_ctz(threads)].imprecise = CAUSE_NMI;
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
    for (unsigned step = 1; step < cpu->system->thread_count; step++) {
        SystemThread *next = &cpu->system->threads[(cpu->hardware_thread + step) % cpu->system->thread_count];
        if (next->wanted != lock) continue;
        grant(cpu->system, next, lock);
        return;
    }
}
