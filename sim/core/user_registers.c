#include "sim/core/user_registers.h"

#include <string.h>

static const uint8_t saved_controls[] = {REG_SA0, REG_LC0, REG_SA1,  REG_LC1, REG_M0,
                                         REG_M1,  REG_USR, REG_P3_0, REG_GP,  REG_UGP};

void user_registers_save(const Cpu *cpu, UserRegisters *saved) {
    *saved = (UserRegisters){.pc = cpu->reg[REG_PC],
                             .cause = cpu->event.cause,
                             .bad_address = cpu->event.address,
                             .cs0 = cpu->reg[REG_CS0],
                             .cs1 = cpu->reg[REG_CS1]};
    memcpy(saved->general, cpu->reg, sizeof saved->general);
    for (unsigned i = 0; i < sizeof saved_controls; i++) saved->control[i] = cpu_read(cpu, saved_controls[i]);
}

void user_registers_restore(Cpu *cpu, const UserRegisters *saved) {
    memcpy(cpu->reg, saved->general, sizeof saved->general);
    for (unsigned i = 0; i < sizeof saved_controls; i++) cpu_write(cpu, saved_controls[i], saved->control[i]);
    cpu->reg[REG_PC] = saved->pc;
    cpu->reg[REG_CS0] = saved->cs0;
    cpu->reg[REG_CS1] = saved->cs1;
}
