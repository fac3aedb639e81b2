// The commands that show a standalone machine's TLB, interrupts and devices.
#include "debugger/commands/commands.h"

#include "debugger/commands/printing.h"
#include "sim/standalone/board.h"
#include "sim/core/clock.h"

#include <inttypes.h>

static const Board *find_board(Session *session) {
    if (session_thread(session)->cpu.system) return board_of(session->machine);
    complain(session, "Only a standalone program has those, and this one is for Linux.");
    return NULL;
}

static void print_mapping(unsigned index, const Mapping *mapping, uint64_t entry, FILE *out) {
    char asid[8];
    snprintf(asid, sizeof asid, mapping->global ? "global" : "%u", mapping->asid);
    fprintf(out, "%5u  0x%08x-0x%08x  0x%09" PRIx64 "  %c%c%c%c    %-6s  0x%016" PRIx64 "\n", index, mapping->first,
            mapping->last, mapping->physical, mapping->permissions & ACCESS_READ ? 'r' : '-',
            mapping->permissions & ACCESS_WRITE ? 'w' : '-', mapping->permissions & ACCESS_EXECUTE ? 'x' : '-',
            mapping->user ? 'u' : '-', asid, entry);
}

bool command_info_tlb(Session *session, const char *text) {
    const Board *board = find_board(session);
    uint64_t address = 0;
    if (!board || (*text && !evaluate_number(session, text, &address))) return false;
    const Tlb *tlb = &board->system.tlb;
    unsigned shown = 0;
    fprintf(session->out, "The MMU is %s, and the thread's ASID is %u.\n",
            board->system.reg[SREG_SYSCFG] & SYSCFG_MMU ? "on" : "off",
            *ssr_of(session_thread(session)) >> SSR_ASID_SHIFT & ASID_MASK);
    for (unsigned index = 0; index < tlb->used; index++) {
        const Mapping *mapping = &tlb->mappings[index];
        if (!mapping->valid || (*text && ((uint32_t)address < mapping->first || (uint32_t)address > mapping->last)))
            continue;
        if (!shown++) fputs("index  virtual                physical     rights  ASID    entry\n", session->out);
        print_mapping(index, mapping, tlb->entries[index], session->out);
    }
    if (!shown) fputs(*text ? "No entry covers that address.\n" : "No entry is valid.\n", session->out);
    return true;
}

// The numbers of the bits that are set.
static void print_set(const char *title, const uint32_t *words, unsigned count, FILE *out) {
    bool is_empty = true;
    fputs(title, out);
    for (unsigned bit = 0; bit < 32 * count; bit++)
        if (words[bit / 32] >> bit % 32 & 1) fprintf(out, " %u", bit), is_empty = false;
    fputs(is_empty ? " none\n" : "\n", out);
}

static void print_acceptance(const System *system, unsigned thread, FILE *out) {
    const uint32_t *reg = system->threads[thread].reg;
    const char *refusal = !(system->reg[SREG_SYSCFG] & SYSCFG_GIE) ? "SYSCFG.GIE is clear"
                          : !(reg[SREG_SSR] & SSR_IE)              ? "SSR.IE is clear"
                          : reg[SREG_SSR] & SSR_EX                 ? "SSR.EX is set"
                          : system->threads[thread].wanted         ? "it is stalled on a lock"
                                                                   : NULL;
    fprintf(out, "Thread %u accepts ", thread);
    if (refusal)
        fprintf(out, "none, since %s.\n", refusal);
    else
        print_set("all but those of IMASK:", &reg[SREG_IMASK], 1, out);
}

bool command_info_interrupts(Session *session, const char *text) {
    (void)text;
    const Board *board = find_board(session);
    if (!board) return false;
    const System *system = &board->system;
    const L2vic *vic = &board->subsystem.vic;
    FILE *out = session->out;
    uint32_t pending[L2VIC_WORDS];
    for (unsigned word = 0; word < L2VIC_WORDS; word++) pending[word] = l2vic_pending(vic, word);
    print_set("Pending in the core:", &system->pending, 1, out);
    print_set("Disabled until ciad:", &system->disabled, 1, out);
    for (unsigned thread = 0; thread < system->thread_count; thread++)
        if (system->reg[SREG_MODECTL] >> thread & 1) print_acceptance(system, thread, out);
    print_set("Enabled lines of the L2VIC:", vic->enabled, L2VIC_WORDS, out);
    print_set("Pending lines:", pending, L2VIC_WORDS, out);
    if (vic->serving)
        fprintf(out, "Line %u is in service, as interrupt %d.\n", vic->served, __builtin_ctz(vic->serving));
    if (board->subsystem.due)
        fprintf(out, "The timer fires in %" PRId64 " ns.\n",
                (int64_t)(board->subsystem.due - clock_now(session->machine)));
    return true;
}

// Of an array, only the words that are not zero.
static void print_register(const Device *device, const DeviceRegister *reg, FILE *out) {
    for (unsigned index = 0; reg->accesses & ACCESS_READ && index < reg->count; index++) {
        uint32_t offset = reg->offset + 4 * index, value;
        char name[32];
        device->peek(device, offset, &value, sizeof value);
        snprintf(name, sizeof name, reg->count > 1 ? "%s[%u]" : "%s", reg->name, index);
        if (value || reg->count <= 2) fprintf(out, "  0x%08x  %-12s 0x%08x\n", device->address + offset, name, value);
    }
}

// In the order in which they were attached.
static void print_devices(const Device *device, FILE *out) {
    if (!device) return;
    print_devices(device->next, out);
    if (device->is_vacant) return;
    fprintf(out, "0x%08x  %s\n", device->address, device->name);
    for (const DeviceRegister *reg = subsystem_registers(device); reg && reg->count; reg++)
        print_register(device, reg, out);
}

bool command_info_devices(Session *session, const char *text) {
    (void)text;
    if (!find_board(session)) return false;
    print_devices(bus_devices(session->machine->memory), session->out);
    return true;
}
