#include "debugger/commands/packets.h"

#include "sim/timing/reasons.h"
#include "sim/core/symbolizer.h"
#include "decode/disassemble.h"

#include <inttypes.h>

enum { CHANGE_COLUMN = 44, LANES_COLUMN = 8 };

uint32_t print_packet_at(const Style *style, uint32_t address) {
    Packet packet;
    Event event;
    TargetNamer namer = place_namer(style->machine);
    if (cpu_fetch(style->cpu, address, &packet, &event)) {
        fprintf(style->out, "%s\n", disassemble_packet(&packet, &namer).text);
    } else if (cause_is_of_fetch(event.cause) || event.cause == CAUSE_HOST_MEMORY) {
        fputs("(no code can be fetched here)\n", style->out);
        return 0;
    } else {
        for (unsigned i = 0; i < packet.word_count; i++) fprintf(style->out, "0x%08x ", packet.words[i]);
        fprintf(style->out, "(invalid: %s)\n", packet_error_text(packet.error));
    }
    return packet_next_address(&packet);
}

typedef struct Listing {
    const Style *style;
    const PacketRecord *record;
    const Value *watched;
    int column; // where the current line has got to
    bool shown[REG_VECTOR_END];
} Listing;

// Rows of lanes are too wide to stand beside the instruction.
static int begin_note(Listing *listing, bool wide) {
    int wanted = wide ? LANES_COLUMN : CHANGE_COLUMN;
    if (listing->column >= wanted - 1) fputc('\n', listing->style->out), listing->column = 0;
    fprintf(listing->style->out, "%*s", wanted - listing->column, "");
    listing->column = 0;
    return wanted;
}

// The lanes that the instruction's text gives the register, as in "v1.h" or "v1:0.h"; words if it gives none.
static Type lanes_of(const char *text, char *suffix) {
    Type lane;
    const char *dot = text + strcspn(text, ".=");
    size_t length = *dot == '.' ? strspn(dot + 1, "ubhwsfq12368") : 0;
    bool known = length && lane_type_named(dot + 1, length, &lane);
    snprintf(suffix, sizeof ".qf32", ".%.*s", known ? (int)length : 2, known ? dot + 1 : "uw");
    return known ? lane : base_type(BASE_UNSIGNED, 4);
}

// Shows only the watched lanes of a vector, if it holds them all. `offset` is where they would start within it.
static bool note_watched_lanes(Listing *listing, const char *vector, uint64_t offset, uint32_t size,
                               const uint8_t *before, const uint8_t *after) {
    const Value *watched = listing->watched;
    Type lane = watched->type;
    while (type_is_array(&lane)) lane = type_inside(lane);
    uint32_t lane_size = type_size(&lane), watched_size = watched->location.size;
    if (!type_is_scalar(&lane) || offset % lane_size || offset + watched_size > size || watched_size == size)
        return false;
    char name[sizeof(Place) + 48];
    int length = snprintf(name, sizeof name, "%s.%s[%u", vector, lane_type_name(&lane), (unsigned)(offset / lane_size));
    snprintf(name + length, sizeof name - length, watched_size > lane_size ? "..%u]" : "]",
             (unsigned)((offset + watched_size) / lane_size - 1));
    print_change(listing->style, name, watched, before + offset, after + offset,
                 begin_note(listing, watched_size > lane_size));
    return true;
}

static bool changes_extension(const Listing *listing, unsigned reg) {
    const Cpu *before = &listing->record->before, *after = listing->style->cpu;
    unsigned index = extension_of(reg) - REG_V0;
    return has_extension(after->arch, reg) &&
           memcmp(before->vector[index], after->vector[index], after->vector_bytes) != 0;
}

static void note_register(Listing *listing, unsigned reg, const char *text) {
    if (reg == REG_LPCFG) reg = REG_USR;
    if (listing->shown[reg] || reg == REG_RESERVATION || reg == REG_VTMP || reg_is_extension(reg)) return;
    listing->shown[reg] = true;
    Style style = *listing->style;
    Value value = value_of_register(&listing->record->before, reg, 1);
    uint8_t before[MAX_VECTOR_BYTES], after[MAX_VECTOR_BYTES];
    location_read(&listing->record->before, value.location, before);
    location_read(style.cpu, value.location, after);
    if (!memcmp(before, after, value.location.size) && !changes_extension(listing, reg)) return;
    RegisterName name = register_name(reg);
    if (is_vector_register(reg) && !reg_is_mask(reg)) {
        Location watched = listing->watched ? listing->watched->location : (Location){0};
        uint32_t size = value.location.size;
        if (watched.space == SPACE_REGISTERS && is_vector_register(watched.reg) &&
            watched.reg + watched.offset / size == reg &&
            note_watched_lanes(listing, name.text, watched.offset % size, size, before, after))
            return;
        char *suffix = strchr(name.text, '\0');
        Type lane = lanes_in_place(style.cpu, &value.location, lanes_of(text, suffix));
        location_read(&listing->record->before, value.location, before);
        location_read(style.cpu, value.location, after);
        value.is_register = !type_is(&lane, BASE_FLOAT); // which would be shown in hex
        value.type = type_around(lane, value.location.size / lane.base_size);
        style.format = !strchr(text, '.') && !strcmp(suffix, ".uw") ? 'x' : 0;
    }
    print_change(&style, name.text, &value, before, after, begin_note(listing, is_vector_register(reg)));
}

static void note_store(Listing *listing, const DataAccess *store) {
    Style style = *listing->style;
    bool wide = store->size > sizeof(uint64_t);
    if (!memcmp(store->before, store->data, store->size)) return;
    Type type = wide ? type_around(base_type(BASE_UNSIGNED, 1), store->size) : base_type(BASE_UNSIGNED, store->size);
    Value value = value_at(type, memory_location(store->address, 0));
    char name[sizeof(Place) + 8];
    int length = snprintf(name, sizeof name, "[%s]", place_value(style.machine, store->address).text);
    if (wide && listing->watched && listing->watched->location.space == SPACE_MEMORY &&
        note_watched_lanes(listing, name, listing->watched->location.offset - store->address, store->size,
                           store->before, store->data))
        return;
    if (wide) memcpy(name + length, ".ub", sizeof ".ub");
    style.format = wide ? 0 : 'x';
    print_change(&style, name, &value, store->before, store->data, begin_note(listing, wide));
}

static void note_insn(Listing *listing, unsigned index, const char *text) {
    const PacketRecord *record = listing->record;
    const Insn *insn = &record->packet.insns[index];
    if (record->cancelled >> index & 1) {
        if (insn_is(insn, ROW_HIDDEN)) return;
        begin_note(listing, false);
        fprintf(listing->style->out, "%s%s%s\n", paint(listing->style, COLOUR_FAINT),
                insn_is(insn, ROW_BRANCH) ? "not taken" : "cancelled", paint(listing->style, COLOUR_PLAIN));
        return;
    }
    for (unsigned i = 0; i < insn->row->reg_count; i++)
        if (insn_writes(insn, i)) note_register(listing, insn->reg[i], text);
    for (const DataAccess *access = record->accesses; access < record->accesses + record->access_count; access++)
        if (access->stores && access->insn == index) note_store(listing, access);
}

static void note_system_registers(Listing *listing, const uint32_t *before) {
    const Cpu *cpu = listing->style->cpu;
    for (unsigned number = 0; cpu->system && number < SREG_PCYCLELO; number++) {
        Value value = value_of_register(cpu, REG_SYSTEM + number, 1);
        uint32_t after = system_read(cpu, cpu->hardware_thread, number);
        if (after != before[number])
            print_change(listing->style, system_register_name(number).text, &value, (const uint8_t *)&before[number],
                         (const uint8_t *)&after, begin_note(listing, false));
    }
}

void print_stalls(const Style *style, const PacketTiming *timing) {
    FOR_EACH_STALL(stall)
        if (timing->costs.of[stall])
            fprintf(style->out, "     %s\n",
                    describe_stall(style->machine, stall, (double)timing->costs.of[stall], timing->wait).text);
}

void print_step(const Style *style, const PastPacket *step, const Value *watched) {
    const PacketRecord *record = &step->record;
    const Packet *packet = &record->packet;
    Listing listing = {
        .style = style, .record = record, .watched = watched, .shown[REG_PC] = true, .shown[REG_P3_0] = true};
    TargetNamer namer = place_namer(style->machine);
    InsnText text = {0};
    for (unsigned i = 0, listed = 0; i < packet->insn_count; i++) {
        if (!packet->insns[i].hidden) {
            if (listing.column) fputc('\n', style->out);
            text = disassemble_insn(&packet->insns[i], &namer);
            listing.column = fprintf(style->out, "   %c %s", listed ? ' ' : '{', text.text);
            if (++listed == packet->encoded_count)
                listing.column += fprintf(style->out, " }%s", disassemble_suffix(packet));
        }
        note_insn(&listing, i, text.text);
    }
    // What no operand names: flags, a histogram's vectors, and the result of a system call.
    for (unsigned i = 0; i < record->written_count; i++) note_register(&listing, record->written[i], "");
    for (unsigned reg = 0; reg <= REG_P3; reg++)
        if (record->before.reg[reg] != style->cpu->reg[reg]) note_register(&listing, reg, "");
    note_system_registers(&listing, step->system);
    if (listing.column) fputc('\n', style->out);
    if (!record->timing) return;
    fprintf(style->out, "   ends at cycle %" PRIu64 "\n",
            record->before.cycles + record->timing->costs.of[COST_CYCLES]);
    print_stalls(style, record->timing);
}
