// From packets to lines, functions and branches, in one sweep over the code.
#include "sim/observers/counts.h"

#include "sim/observers/source_path.h"
#include "loader/symbols.h"

#include <stdlib.h>

typedef struct Sweep {
    const Counts *counts;
    Image *image;
    Coverage *coverage;
    Coverage branches_seen; // on each line
    SourcePath path;
    const SourceLine *last_line;
    uint64_t staying; // times that control has come straight from last_line to the next packet
    bool failed;
} Sweep;

static uint64_t add_to(Sweep *sweep, Coverage *coverage, const SourceLine *line, CoverageItem item) {
    item.line = line->number;
    const CoverageItem *sum = coverage_add(coverage, source_path(&sweep->path, line), item);
    sweep->failed |= !sum;
    return sum ? sum->count : 0;
}

static void add(Sweep *sweep, const SourceLine *line, CoverageItem item) { add_to(sweep, sweep->coverage, line, item); }

static bool is_same_line(const SourceLine *a, const SourceLine *b) {
    return a && b && a->number == b->number && !strcmp(a->file, b->file);
}

static int compare_with_tally(const void *packet, const void *entry) {
    return packet_order(packet, &(*(const PacketTally *const *)entry)->packet);
}

// A loop back to a function's first packet is not a call.
static void count_function(Sweep *sweep, const PacketTally *tally) {
    const Symbol *symbol = symbol_at(sweep->image, tally->packet.address);
    const SourceLine *line = symbol && symbol->kind == SYMBOL_FUNCTION ? line_at(sweep->image, symbol->address) : NULL;
    if (!line) return;
    bool is_first = tally->packet.address == symbol->address;
    uint64_t calls = is_first ? tally->runs : 0;
    for (const Edge *edge = tally->edges; edge; edge = edge->next)
        if (edge->kind == EDGE_JUMP && edge->target == symbol->address) calls -= edge->count;
    if (calls || is_first) add(sweep, line, (CoverageItem){COVERAGE_FUNCTION, .name = symbol->name, .count = calls});
}

static void count_branches(Sweep *sweep, const PacketTally *tally, const SourceLine *line) {
    uint64_t runs = tally->runs;
    const Insn *insn;
    for (unsigned index = 0; (insn = packet_branch(&tally->packet, index)) && insn_is(insn, ROW_CONDITIONAL); index++) {
        uint64_t ways[2] = {0};
        for (const Edge *edge = tally->edges; edge; edge = edge->next)
            ways[0] += edge->branch == index ? edge->count : 0;
        ways[1] = runs - ways[0];
        unsigned branch = add_to(sweep, &sweep->branches_seen, line, (CoverageItem){COVERAGE_LINE, .count = 1}) - 1;
        for (unsigned way = 0; way < 2; way++)
            add(sweep, line,
                (CoverageItem){COVERAGE_BRANCH, .branch = branch, .way = way, .count = ways[way], .reached = runs});
        runs = ways[1];
    }
}

// As gcov has it, a line is entered when control comes from another, or goes round a loop within it; not when a call
// returns to it. Code that has no line counts as neither leaving nor entering one.
static void count_line(Sweep *sweep, const PacketTally *tally, const SourceLine *line) {
    uint64_t staying = sweep->staying < tally->runs ? sweep->staying : tally->runs;
    uint64_t entries = tally->runs - (is_same_line(line, sweep->last_line) ? staying : 0), going_on = tally->runs;
    for (const Edge *edge = tally->edges; edge; edge = edge->next) {
        if (edge->kind == EDGE_CALL) continue;
        going_on -= edge->count;
        if (edge->kind == EDGE_JUMP && edge->target > tally->packet.address &&
            is_same_line(line, line_at(sweep->image, edge->target)))
            entries -= edge->count;
    }
    sweep->staying = line || going_on < staying ? going_on : staying;
    if (!line) return;
    sweep->last_line = line;
    add(sweep, line, (CoverageItem){COVERAGE_LINE, .count = entries});
}

static void count_packet(Sweep *sweep, const PacketTally *never_run) {
    const Counts *counts = sweep->counts;
    const PacketTally **found =
        bsearch(&never_run->packet, counts->packets, counts->packet_count, sizeof(PacketTally *), compare_with_tally);
    const PacketTally *tally = found ? *found : never_run;
    const SourceLine *line = line_at(sweep->image, tally->packet.address);
    count_function(sweep, tally);
    count_line(sweep, tally, line);
    if (line) count_branches(sweep, tally, line);
}

static void sweep_section(Sweep *sweep, const Section *section) {
    Arch arch = machine_thread(sweep->counts->machine)->cpu.arch;
    for (uint32_t offset = 0, available; (available = (section->size - offset) / 4);) {
        uint32_t words[PACKET_MAX_WORDS];
        PacketTally blank = {.runs = 0};
        if (available > PACKET_MAX_WORDS) available = PACKET_MAX_WORDS;
        memcpy(words, section->bytes + offset, available * sizeof *words);
        bool valid = !packet_decode(&blank.packet, words, available, section->address + offset, arch);
        if (valid) count_packet(sweep, &blank);
        offset += 4 * (valid ? blank.packet.word_count : 1);
    }
}

bool counts_add_to_coverage(const Counts *counts, Coverage *coverage) {
    bool failed = false;
    for (unsigned i = 0; i < counts->machine->image_count; i++) {
        Sweep sweep = {.counts = counts, .image = counts->machine->images[i], .coverage = coverage};
        size_t rows;
        lines_all(sweep.image, &rows);
        for (Section section = {0}; rows && image_next_code_section(sweep.image, &section);)
            sweep_section(&sweep, &section);
        coverage_release(&sweep.branches_seen);
        failed |= sweep.failed;
    }
    return !failed;
}
