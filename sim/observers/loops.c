#include "sim/observers/loops.h"

#include "sim/core/symbolizer.h"
#include "base/array.h"

enum { MAX_CANDIDATES = 1024, LEAST_PERCENT = 1 };

// From the target of jumps back to the last of them, as indices of the packets.
typedef struct Candidate {
    size_t first, last;
    uint64_t repeats, cycles;
} Candidate;

typedef struct Search {
    const Counts *counts;
    Candidate *candidates;
    size_t count, room;
    Candidate **owners; // for each packet, the innermost that holds it
    bool *is_reached;
} Search;

static bool find_jumps_back(Search *search) {
    const Counts *counts = search->counts;
    for (size_t i = 0; i < counts->packet_count; i++) {
        uint32_t address = counts->packets[i]->address;
        for (const Edge *edge = counts->packets[i]->edges; edge; edge = edge->next) {
            if (!edge->count || edge->kind != EDGE_JUMP || edge->target > address ||
                machine_symbol_at(counts->machine, edge->target) != machine_symbol_at(counts->machine, address))
                continue;
            if (!ARRAY_RESERVE(search->candidates, search->count + 1, &search->room)) return false;
            search->candidates[search->count++] =
                (Candidate){first_packet_from(counts, edge->target), i, edge->count, 0};
        }
    }
    return true;
}

// A cold path that the compiler has moved to the end of a function jumps back too, but nothing leads to it from there.
static bool is_cycle(const Search *search, const Candidate *candidate) {
    const Counts *counts = search->counts;
    bool *is_reached = search->is_reached;
    memset(is_reached + candidate->first, false, candidate->last + 1 - candidate->first);
    is_reached[candidate->first] = true;
    for (size_t i = candidate->first; i < candidate->last; i++) {
        const PacketProfile *packet = counts->packets[i];
        uint64_t left = 0;
        for (const Edge *edge = is_reached[i] ? packet->edges : NULL; edge; edge = edge->next) {
            left += edge->kind == EDGE_CALL ? 0 : edge->count;
            if (edge->count && edge->kind == EDGE_JUMP) is_reached[first_packet_from(counts, edge->target)] = true;
        }
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): `last` is a packet
        is_reached[i + 1] |= is_reached[i] && left < packet->runs;
    }
    return is_reached[candidate->last];
}

static int order(uint64_t a, uint64_t b) { return (a > b) - (a < b); }

static int by_place(const void *left, const void *right) {
    const Candidate *a = left, *b = right;
    return order(a->first, b->first) ?: order(a->last, b->last);
}

static int most_repeated_first(const void *left, const void *right) {
    return order(((const Candidate *)right)->repeats, ((const Candidate *)left)->repeats) ?: by_place(left, right);
}

static int longest_first(const void *left, const void *right) {
    const Candidate *a = left, *b = right;
    return order(b->last - b->first, a->last - a->first) ?: by_place(left, right);
}

static void sort(Search *search, int (*compare)(const void *, const void *)) {
    if (search->count) qsort(search->candidates, search->count, sizeof(Candidate), compare);
}

// Leaves one for each head.
static void join_candidates(Search *search) {
    sort(search, most_repeated_first);
    if (search->count > MAX_CANDIDATES) search->count = MAX_CANDIDATES;
    sort(search, by_place);
    size_t kept = 0;
    for (const Candidate *candidate = search->candidates; candidate < search->candidates + search->count; candidate++) {
        Candidate *before = kept ? &search->candidates[kept - 1] : NULL;
        if (!is_cycle(search, candidate)) continue;
        if (before && before->first == candidate->first)
            before->last = candidate->last, before->repeats += candidate->repeats;
        else
            search->candidates[kept++] = *candidate;
    }
    search->count = kept;
}

static void share_packets(Search *search) {
    const Counts *counts = search->counts;
    sort(search, longest_first);
    for (Candidate *candidate = search->candidates; candidate < search->candidates + search->count; candidate++)
        for (size_t i = candidate->first; i <= candidate->last; i++) search->owners[i] = candidate;
    for (size_t i = 0; i < counts->packet_count; i++)
        if (search->owners[i]) search->owners[i]->cycles += site_of(counts, counts->packets[i])->costs.of[COST_CYCLES];
}

static Candidate *hottest(const Search *search) {
    Candidate *best = search->candidates;
    for (Candidate *other = best; other < search->candidates + search->count; other++)
        if (other->cycles > best->cycles) best = other;
    return search->count && best->cycles ? best : NULL;
}

static void choose_loops(HotLoops *hot, const Search *search) {
    const Counts *counts = search->counts;
    const PacketProfile **next = hot->packets;
    for (Candidate *best; hot->count < MAX_HOT_LOOPS && (best = hottest(search)); best->cycles = 0) {
        if (hot->count && best->cycles < hot->cycles / 100 * LEAST_PERCENT) return;
        const PacketProfile *head = counts->packets[best->first];
        Loop *loop = &hot->loops[hot->count++];
        *loop = (Loop){head->address, head->runs, head->runs > best->repeats ? head->runs - best->repeats : 1, next,
                       .packet_count = 0};
        for (size_t i = best->first; i <= best->last; i++) {
            if (search->owners[i] != best) continue;
            loop->packets[loop->packet_count++] = counts->packets[i];
            costs_add(&loop->costs, &site_of(counts, counts->packets[i])->costs);
        }
        next += loop->packet_count;
    }
}

bool hot_loops_find(HotLoops *hot, const Counts *counts) {
    size_t room = counts->packet_count + 1;
    *hot = (HotLoops){sites_total(counts->sites).of[COST_CYCLES],
                      .packets = (const PacketProfile **)calloc(room, sizeof(PacketProfile *))};
    Search search = {counts, .owners = (Candidate **)calloc(room, sizeof(Candidate *)), .is_reached = calloc(room, 1)};
    bool has_room = hot->packets && search.owners && search.is_reached && find_jumps_back(&search);
    if (has_room) {
        join_candidates(&search);
        share_packets(&search);
        choose_loops(hot, &search);
    }
    free(search.candidates);
    free((void *)search.owners);
    free(search.is_reached);
    return has_room;
}

void hot_loops_release(HotLoops *hot) { free((void *)hot->packets); }
