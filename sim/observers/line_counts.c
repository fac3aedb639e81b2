// One sweep over the code. As gcov has it, a line is entered when control comes from another or goes round a loop that
// is all within it, but not when a call returns to it.
#include "sim/observers/line_counts.h"

#include "loader/dropped.h"
#include "loader/sections.h"
#include "loader/source_path.h"
#include "loader/symbols.h"

#include <stdlib.h>
#include <sys/param.h>

// Branches to one packet.
typedef struct Arrivals {
    uint64_t returns, from_own_line;
} Arrivals;

typedef struct Sweep {
    const Counts *counts;
    const Arrivals *arrivals; // for each of its packets
    Image *image;
    Coverage *coverage;
    Coverage branches_seen; // on each line
    SourcePath path;
    const SourceLine *rows, *row, *end; // the second is the first above the packet
    size_t next;                        // index of the first packet that has run at or above it
    const SourceLine *last_line;
    uint64_t falling; // times that control on last_line has gone on to the next packet
    uint64_t calling; // the most times that it may have returned there
    bool is_inherited;
    bool failed;
} Sweep;

static uint64_t add_to(Sweep *sweep, Coverage *coverage, const SourceLine *line, CoverageItem item) {
    item.line = line->number;
    const CoverageItem *sum = coverage_add(coverage, source_path(&sweep->path, line), item);
    sweep->failed |= !sum;
    return sum ? sum->count : 0;
}

static void add(Sweep *sweep, const SourceLine *line, CoverageItem item) {
    if (item.count || item.reached || !sweep->is_inherited) add_to(sweep, sweep->coverage, line, item);
}

// Or -1 if no packet has run there.
static ptrdiff_t index_of(const Counts *counts, uint32_t address) {
    size_t index = first_packet_from(counts, address);
    return index < counts->packet_count && counts->packets[index]->address == address ? (ptrdiff_t)index : -1;
}

static bool stays_on_line(Image *image, uint32_t from, uint32_t to) {
    const SourceLine *source = line_at(image, from), *row = line_at(image, to);
    if (!is_same_line(source, row)) return false;
    if (to > from) return true;
    while (row < source && (!row->number || is_same_line(row, source))) row++;
    return row < source; // otherwise a whole loop is on this line
}

static void find_arrivals(const Counts *counts, Arrivals *arrivals) {
    for (size_t i = 0; i < counts->packet_count; i++) {
        uint32_t from = counts->packets[i]->address;
        Image *image = machine_image_at(counts->machine, from);
        for (const Edge *edge = counts->packets[i]->edges; edge; edge = edge->next) {
            ptrdiff_t to = index_of(counts, edge->target);
            if (to < 0) continue;
            if (edge->kind == EDGE_RETURN) arrivals[to].returns += edge->count;
            if (edge->kind == EDGE_JUMP && image && stays_on_line(image, from, edge->target))
                arrivals[to].from_own_line += edge->count;
        }
    }
}

// Of a function's aliases, the one that it would also have if it were inlined or dropped.
static const char *source_name(Image *image, const Symbol *symbol) {
    const SourceFunction *function = function_starting_at(image_functions(image), symbol->address);
    size_t count;
    const Symbol *first = symbols_all(image, &count);
    for (size_t i = symbol + 1 - first; function && i-- > 0 && first[i].address == symbol->address;)
        if (!strcmp(first[i].name, function->name)) return function->name;
    return symbol->name;
}

// A loop back to a function's first packet is not a call.
static void count_function(Sweep *sweep, const PacketProfile *profile) {
    const Symbol *symbol = symbol_at(sweep->image, profile->address);
    if (!symbol || symbol->kind != SYMBOL_FUNCTION) return;
    bool is_first = profile->address == symbol->address;
    uint64_t calls = is_first ? profile->runs : 0;
    for (const Edge *edge = profile->edges; edge; edge = edge->next)
        if (edge->kind == EDGE_JUMP && edge->target == symbol->address) calls -= edge->count;
    const SourceLine *line = calls || is_first ? function_line(sweep->image, symbol->address) : NULL;
    if (line)
        add(sweep, line, (CoverageItem){COVERAGE_FUNCTION, .name = source_name(sweep->image, symbol), .count = calls});
}

// An inlined copy was entered as often as the first of its packets that has run.
static void count_inlined(Sweep *sweep) {
    const Functions *functions = image_functions(sweep->image);
    const Counts *counts = sweep->counts;
    uint64_t calls = 0;
    for (size_t i = 0; i < functions->count; i++) {
        const SourceFunction *copy = &functions->list[i];
        if (copy->kind < FUNCTION_INLINED || copy->dropped || (copy->kind == FUNCTION_INLINED_MORE && calls)) continue;
        size_t first = first_packet_from(counts, copy->start.address);
        bool ran = first < counts->packet_count && counts->packets[first]->address - copy->start.address < copy->size;
        calls = ran ? counts->packets[first]->runs : 0;
        if (ran && sweep->is_inherited && counts->packets[first]->address != copy->start.address)
            continue; // the parent entered it
        const SourceLine *line = copy->start.number ? &copy->start : line_at(sweep->image, copy->start.address);
        if (line) add(sweep, line, (CoverageItem){COVERAGE_FUNCTION, .name = copy->name, .count = calls});
    }
}

static void add_dropped(void *sweep, const SourceLine *line, const char *function) {
    add(sweep, line, (CoverageItem){function ? COVERAGE_FUNCTION : COVERAGE_LINE, .name = function});
}

static void count_branches(Sweep *sweep, const Packet *packet, const PacketProfile *profile, const SourceLine *line) {
    uint64_t runs = profile->runs;
    const Insn *insn;
    for (unsigned index = 0; (insn = packet_branch(packet, index)) && insn_is(insn, ROW_CONDITIONAL); index++) {
        uint64_t ways[2] = {0};
        for (const Edge *edge = profile->edges; edge; edge = edge->next)
            ways[0] += edge->branch == index ? edge->count : 0;
        ways[1] = runs - ways[0];
        unsigned branch = add_to(sweep, &sweep->branches_seen, line, (CoverageItem){COVERAGE_LINE, .count = 1}) - 1;
        for (unsigned way = 0; way < 2; way++)
            add(sweep, line,
                (CoverageItem){COVERAGE_BRANCH, .branch = branch, .way = way, .count = ways[way], .reached = runs});
        runs = ways[1];
    }
}

// A forked child has neither entered the line that it starts on, nor made the calls that it first returns from.
static void count_line(Sweep *sweep, const Packet *packet, const PacketProfile *profile, Arrivals arrivals,
                       const SourceLine *line) {
    bool resumes = sweep->is_inherited && packet->address == sweep->counts->first_packet;
    uint64_t staying = sweep->falling + MIN(sweep->calling, arrivals.returns) + resumes;
    uint64_t entries = profile->runs - MIN(arrivals.from_own_line, profile->runs);
    sweep->falling = profile->runs;
    for (const Edge *edge = profile->edges; edge; edge = edge->next) sweep->falling -= edge->count;
    sweep->calling = 0;
    FOR_EACH_INSN(insn, packet)
        if (insn_is(insn, ROW_CALL)) sweep->calling = UINT64_MAX;
    if (!line) { // such code neither leaves a line nor enters one
        sweep->falling = MIN(sweep->falling, staying);
        if (!sweep->is_inherited || profile->runs) sweep->calling = MIN(sweep->calling, staying);
        return;
    }
    bool goes_on = is_same_line(line, sweep->last_line);
    if (goes_on) entries -= MIN(staying, entries);
    sweep->last_line = line;
    if (entries || !goes_on) add(sweep, line, (CoverageItem){COVERAGE_LINE, .count = entries});
}

static void count_packet(Sweep *sweep, const Packet *packet) {
    const PacketProfile never_run = {.address = packet->address};
    const Counts *counts = sweep->counts;
    while (sweep->next < counts->packet_count && counts->packets[sweep->next]->address < packet->address) sweep->next++;
    while (sweep->row < sweep->end && sweep->row->address <= packet->address) sweep->row++;
    bool has_run = sweep->next < counts->packet_count && counts->packets[sweep->next]->address == packet->address;
    const PacketProfile *profile = has_run ? counts->packets[sweep->next] : &never_run;
    const SourceLine *line = sweep->row > sweep->rows && sweep->row[-1].number ? sweep->row - 1 : NULL;
    count_function(sweep, profile);
    count_line(sweep, packet, profile, has_run ? sweep->arrivals[sweep->next] : (Arrivals){0}, line);
    if (line) count_branches(sweep, packet, profile, line);
}

static void sweep_section(Sweep *sweep, const Section *section) {
    Arch arch = machine_thread(sweep->counts->machine)->cpu.arch;
    sweep->next = first_packet_from(sweep->counts, section->address);
    sweep->row = line_before(sweep->image, section->address, 0) ?: sweep->rows;
    for (uint32_t offset = 0, available; (available = (section->size - offset) / 4);) {
        uint32_t words[PACKET_MAX_WORDS];
        Packet packet;
        if (available > PACKET_MAX_WORDS) available = PACKET_MAX_WORDS;
        memcpy(words, section->bytes + offset, available * sizeof *words);
        bool valid = !packet_decode(&packet, words, available, section->address + offset, arch);
        if (valid) count_packet(sweep, &packet);
        offset += 4 * (valid ? packet.word_count : 1);
    }
}

bool add_line_counts(Coverage *coverage, const Counts *counts) {
    Arrivals *arrivals = calloc(counts->packet_count + 1, sizeof *arrivals);
    if (!arrivals) return false;
    find_arrivals(counts, arrivals);
    bool failed = false;
    for (unsigned i = 0; i < counts->machine->image_count; i++) {
        Sweep sweep = {.counts = counts,
                       .arrivals = arrivals,
                       .image = counts->machine->images[i],
                       .coverage = coverage,
                       .is_inherited = i < counts->inherited_images};
        size_t rows;
        sweep.rows = lines_all(sweep.image, &rows);
        if (rows) sweep.end = sweep.rows + rows;
        for (Section section = {0}; rows && image_next_code_section(sweep.image, &section);)
            sweep_section(&sweep, &section);
        count_inlined(&sweep);
        if (!sweep.is_inherited) visit_dropped_code(sweep.image, add_dropped, &sweep);
        coverage_release(&sweep.branches_seen);
        failed |= sweep.failed;
    }
    free(arrivals);
    return !failed;
}
