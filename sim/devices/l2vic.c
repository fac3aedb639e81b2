#include "sim/devices/l2vic.h"

enum {
    VID = 0x000,
    ENABLE = 0x100,
    ENABLE_CLEAR = 0x180,
    ENABLE_SET = 0x200,
    TYPE = 0x280,
    STATUS = 0x380,
    CLEAR = 0x400,
    SOFT_INT = 0x480,
    PENDING = 0x500,
    GROUP = 0x600,
    ARRAY_BYTES = 4 * L2VIC_WORDS,
};

enum { EARLY_INTERRUPT = 31, IN_A_GROUP = 8 };

const DeviceRegister l2vic_registers[] = {
    {"VID", VID, L2VIC_GROUPS, ACCESS_READ},
    {"ENABLE", ENABLE, L2VIC_WORDS, READ_WRITE},
    {"ENABLE_CLEAR", ENABLE_CLEAR, L2VIC_WORDS, ACCESS_WRITE},
    {"ENABLE_SET", ENABLE_SET, L2VIC_WORDS, ACCESS_WRITE},
    {"TYPE", TYPE, L2VIC_WORDS, READ_WRITE},
    {"STATUS", STATUS, L2VIC_WORDS, ACCESS_READ},
    {"CLEAR", CLEAR, L2VIC_WORDS, ACCESS_WRITE},
    {"SOFT_INT", SOFT_INT, L2VIC_WORDS, ACCESS_WRITE},
    {"PENDING", PENDING, L2VIC_WORDS, ACCESS_READ},
    {"GROUP", GROUP, 4 * L2VIC_WORDS, READ_WRITE},
    {},
};

const DeviceRegister fast_port_registers[] = {{"COMMAND", 0, 1, ACCESS_WRITE}, {}};

static uint32_t in_service(const L2vic *vic, unsigned word) {
    return vic->serving && vic->served / 32 == word ? 1U << vic->served % 32 : 0;
}

uint32_t l2vic_pending(const L2vic *vic, unsigned word) {
    return vic->latched[word] | (vic->high[word] & ~vic->edge[word] & ~in_service(vic, word));
}

// After any change to those 32 lines.
static void review(L2vic *vic, unsigned word) {
    bool requests = l2vic_pending(vic, word) & vic->enabled[word];
    vic->requests = (vic->requests & ~(1U << word)) | (uint32_t)requests << word;
}

static void end_service(L2vic *vic) {
    vic->serving = 0;
    review(vic, vic->served / 32);
}

unsigned l2vic_vid(const System *system, unsigned group) {
    return system->reg[SREG_VID + group / 2] >> group % 2 * 16 & (L2VIC_LINES - 1);
}

uint32_t l2vic_read(const L2vic *vic, const System *system, uint32_t offset) {
    unsigned word = offset % ARRAY_BYTES / 4;
    switch (offset & -ARRAY_BYTES) {
    case VID: return l2vic_vid(system, word);
    case ENABLE: return vic->enabled[word];
    case TYPE: return vic->edge[word];
    case STATUS: return in_service(vic, word);
    case PENDING: return l2vic_pending(vic, word);
    default: return vic->groups[(offset - GROUP) / ARRAY_BYTES][word];
    }
}

void l2vic_write(L2vic *vic, uint32_t offset, uint32_t value) {
    unsigned word = offset % ARRAY_BYTES / 4;
    switch (offset & -ARRAY_BYTES) {
    case ENABLE: vic->enabled[word] = value; break;
    case ENABLE_CLEAR: vic->enabled[word] &= ~value; break;
    case ENABLE_SET: vic->enabled[word] |= value; break;
    case TYPE: vic->edge[word] = value; break;
    case SOFT_INT: vic->latched[word] |= value & vic->edge[word]; break;
    case CLEAR:
        if (value & in_service(vic, word)) end_service(vic);
        break;
    default: vic->groups[(offset - GROUP) / ARRAY_BYTES][word] = value;
    }
    review(vic, word);
}

void l2vic_write_fast_port(L2vic *vic, uint32_t value) {
    static const uint16_t arrays[] = {ENABLE_SET, ENABLE_CLEAR, SOFT_INT};
    unsigned command = value >> 16 & 3, line = value % L2VIC_LINES;
    if (command < sizeof arrays / sizeof *arrays) l2vic_write(vic, arrays[command] + line / 32 * 4, 1U << line % 32);
}

void l2vic_set_line(L2vic *vic, unsigned line, bool high) {
    uint32_t word = line / 32, bit = 1U << line % 32;
    if (high) vic->latched[word] |= bit & vic->edge[word] & ~vic->high[word];
    vic->high[word] = high ? vic->high[word] | bit : vic->high[word] & ~bit;
    review(vic, word);
}

static unsigned group_of(const L2vic *vic, unsigned line) {
    unsigned field = vic->groups[line / 8 % 4][line / 32] >> line % 8 * 4;
    return field & IN_A_GROUP ? field % L2VIC_GROUPS : 0;
}

static void deliver(L2vic *vic, System *system, unsigned line) {
    unsigned group = system_is_later(system) ? group_of(vic, line) : 0, shift = group % 2 * 16;
    uint32_t *vid = &system->reg[SREG_VID + group / 2];
    *vid = (*vid & ~(0xffffU << shift)) | line << shift;
    vic->served = line;
    vic->serving = 1U << (system_is_later(system) ? FIRST_GROUP_INTERRUPT + group : EARLY_INTERRUPT);
    system->pending |= vic->serving;
    vic->latched[line / 32] &= ~(1U << line % 32);
    vic->enabled[line / 32] &= ~(1U << line % 32);
    review(vic, line / 32);
}

void l2vic_update(L2vic *vic, System *system) {
    if (system->acknowledged & vic->serving) end_service(vic);
    system->acknowledged = 0;
    if (vic->serving || !vic->requests) return;
    unsigned word = __builtin_ctz(vic->requests);
    deliver(vic, system, word * 32 + __builtin_ctz(l2vic_pending(vic, word) & vic->enabled[word]));
}
