#include "decode/registers.h"

#include <stdio.h>
#include <string.h>

// Arrays rather than pointers, which the dynamic linker would have to fix at every start.
typedef char Name[12];

static const Name control_names[32] = {
    "sa0",       "lc0",       "sa1",        "lc1",      "p3:0",       "",           "m0",
    "m1",        "usr",       "pc",         "ugp",      "gp",         "cs0",        "cs1",
    "upcyclelo", "upcyclehi", "framelimit", "framekey", "pktcountlo", "pktcounthi", [30] = "utimerlo",
    "utimerhi",
};

static const Name guest_names[32] = {
    "gelr",     "gsr",      "gosp",     "gbadva",           [16] = "gpmucnt4",
    "gpmucnt5", "gpmucnt6", "gpmucnt7", [24] = "gpcyclelo", "gpcyclehi",
    "gpmucnt0", "gpmucnt1", "gpmucnt2", "gpmucnt3",
};

static const Name system_names[128] = {
    "sgp0",      "sgp1",     "stid",      "elr",        "badva0",     "badva1",   "ssr",        "ccr",
    "htid",      "badva",    "imask",     [16] = "evb", "modectl",    "syscfg",   [21] = "vid", [27] = "cfgbase",
    "diag",      "rev",      "pcyclelo",  "pcyclehi",   "isdbst",     "isdbcfg0", "isdbcfg1",   [36] = "brkptpc0",
    "brkptcfg0", "brkptpc1", "brkptcfg1", "isdbmbxin",  "isdbmbxout", "isdben",   "isdbgpr",    [48] = "pmucnt0",
    "pmucnt1",   "pmucnt2",  "pmucnt3",   "pmuevtcfg",  "pmucfg",
};

static RegisterName named(const char *text) {
    RegisterName name;
    snprintf(name.text, sizeof name.text, "%s", text);
    return name;
}

static RegisterName numbered(char file, uint8_t number) {
    RegisterName name;
    snprintf(name.text, sizeof name.text, "%c%u", file, number);
    return name;
}

static RegisterName from_table(const Name *names, char file, unsigned number) {
    return names[number][0] ? named(names[number]) : numbered(file, (uint8_t)number);
}

RegisterName register_name(unsigned reg) {
    if (reg_is_general(reg)) return numbered('r', (uint8_t)reg);
    if (reg_is_control(reg)) return from_table(control_names, 'c', reg - REG_C0);
    if (reg_is_predicate(reg)) return numbered('p', (uint8_t)(reg - REG_P0));
    if (!reg_is_vector(reg)) return named(reg == REG_LPCFG ? "usr.lpcfg" : "reservation");
    if (reg < REG_Q0) return numbered('v', (uint8_t)(reg - REG_V0));
    if (reg_is_extension(reg)) return numbered('x', (uint8_t)(reg - REG_X0));
    if (reg_is_mask(reg)) return numbered('q', (uint8_t)(reg - REG_Q0));
    return reg < REG_VTMP ? numbered('z', (uint8_t)(reg - REG_Z0)) : named("vtmp");
}

RegisterName guest_register_name(unsigned number) { return from_table(guest_names, 'g', number % 32); }

RegisterName system_register_name(unsigned number) { return from_table(system_names, 's', number % 128); }

int register_by_name(const char *name) {
    static const Name aliases[] = {"sp", "fp", "lr"};
    for (int reg = REG_R0; reg < REG_VTMP; reg = reg == REG_P3 ? REG_V0 : reg + 1) {
        if (!strcmp(name, register_name(reg).text)) return reg;
        if (reg >= REG_SP && reg <= REG_LR && !strcmp(name, aliases[reg - REG_SP])) return reg;
        if (reg_is_control(reg) && !strcmp(name, numbered('c', (uint8_t)(reg - REG_C0)).text)) return reg;
    }
    return -1;
}
