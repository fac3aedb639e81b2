#include "sim/standalone/guest_mode.h"

enum { GSR_SS = 1 << 29, GSR_IE = 1 << 30, GSR_UM = INT32_MIN };
enum { VMRTE = 1, VMSETIE = 3, VMGETIE = 4, VMSPSWAP = 6 };

static uint32_t *guest_register(const Thread *thread, unsigned number) {
    return &system_thread(&thread->cpu)->guest[number - SREG_G0];
}

static void set_bit(uint32_t *reg, uint32_t bit, bool value) { *reg = value ? *reg | bit : *reg & ~bit; }

bool is_left_to_guest(const Thread *thread, uint32_t bit) {
    const uint32_t *reg = system_thread(&thread->cpu)->reg;
    return reg[SREG_CCR] & bit && (reg[SREG_SSR] & (SSR_UM | SSR_EX)) == SSR_UM && system_is_later(thread->cpu.system);
}

void enter_guest(Thread *thread, unsigned vector, unsigned cause) {
    uint32_t *reg = system_thread(&thread->cpu)->reg, ssr = reg[SREG_SSR];
    *guest_register(thread, SREG_GELR) = thread->cpu.reg[REG_PC];
    *guest_register(thread, SREG_GSR) =
        cause | (ssr & SSR_GM ? 0 : GSR_UM) | (reg[SREG_CCR] & CCR_GIE ? GSR_IE : 0) | (ssr & SSR_SS ? GSR_SS : 0);
    reg[SREG_SSR] = (ssr | SSR_GM) & ~SSR_SS;
    reg[SREG_CCR] &= ~CCR_GIE;
    thread->cpu.reg[REG_PC] = reg[SREG_GEVB] + 4 * vector;
}

bool is_virtual_instruction(const Thread *thread) {
    uint32_t number = thread->cpu.event.number;
    return is_left_to_guest(thread, CCR_GRE) && *ssr_of(thread) & SSR_GM &&
           (number == VMRTE || number == VMSETIE || number == VMGETIE || number == VMSPSWAP);
}

// The Rx of trap1(Rx,#u8).
static uint32_t *operand_of(Cpu *cpu) {
    Packet packet;
    return &cpu->reg[cpu_fetch(cpu, cpu->event.packet, &packet, &(Event){0}) ? packet.insns[0].reg[0] : REG_R0];
}

void run_virtual_instruction(Thread *thread) {
    Cpu *cpu = &thread->cpu;
    uint32_t *reg = system_thread(cpu)->reg, gsr = *guest_register(thread, SREG_GSR), number = cpu->event.number;
    if (number == VMRTE) {
        set_bit(&reg[SREG_SSR], SSR_GM, !(gsr & GSR_UM));
        set_bit(&reg[SREG_SSR], SSR_SS, gsr & GSR_SS);
        set_bit(&reg[SREG_CCR], CCR_GIE, gsr & GSR_IE);
        cpu->reg[REG_PC] = *guest_register(thread, SREG_GELR);
        return;
    }
    uint32_t *operand = operand_of(cpu), given = *operand;
    if (number != VMSPSWAP) *operand = !!(reg[SREG_CCR] & CCR_GIE);
    if (number == VMSETIE) set_bit(&reg[SREG_CCR], CCR_GIE, given & 1);
    if (number == VMSPSWAP && gsr & GSR_UM) {
        *operand = *guest_register(thread, SREG_GOSP);
        *guest_register(thread, SREG_GOSP) = given;
    }
}
