#include "sim/check/leaks.h"

#include "sim/check/findings.h"
#include "sim/check/suppressions.h"
#include "sim/check/traces.h"
#include "sim/core/memory_limit.h"
#include "exec/memory/changes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum { SHOWN_LEAKS = 8 };

// Any word that is defined and points into a block keeps it.
typedef struct Search {
    Checker *checker;
    bool *is_reached;  // by number
    uint32_t *waiting; // to be searched themselves
    uint32_t waiting_count;
} Search;

static void follow(Search *search, uint32_t pointer) {
    uint32_t number = heap_find(search->checker, pointer);
    if (!number || search->is_reached[number]) return;
    const HeapBlock *block = heap_block(search->checker, number);
    if (block->kind != BLOCK_HEAP || block->is_freed || pointer - block->extent.address >= (block->extent.size ?: 1))
        return;
    search->is_reached[number] = true;
    search->waiting[search->waiting_count++] = number;
}

static void search_page(Search *search, Extent extent) {
    Checker *checker = search->checker;
    if (!memory_chunk_used(checker->cpu->memory, extent.address / CHUNK_BYTES)) return;
    const uint32_t *words = memory_span_quietly(checker->cpu->memory, extent.address, extent.size, ACCESS_READ);
    const uint32_t *undefined = (const uint32_t *)shadow_span(checker, MAP_UNDEFINED, extent, ACCESS_READ);
    for (uint32_t i = 0; words && undefined && i < extent.size / sizeof *words; i++)
        if (words[i] && !undefined[i]) follow(search, words[i]);
}

// Without what lies below a stack pointer.
static Extent live_part(const Machine *machine, uint32_t page) {
    uint32_t dead = 0;
    for (unsigned i = 0; i < machine->state.thread_count; i++) {
        const Cpu *cpu = &machine->threads[i]->cpu;
        if (cpu->shadow.stack.is_whole && page >= cpu->shadow.stack.floor - cpu->shadow.stack.floor % PAGE_BYTES &&
            page >= cpu->shadow.stack.limit && page < cpu->reg[REG_SP])
            dead = MIN((cpu->reg[REG_SP] - page) & -4U, (uint32_t)PAGE_BYTES);
    }
    return (Extent){page + dead, PAGE_BYTES - dead};
}

static void search_all(Search *search) {
    Checker *checker = search->checker;
    const Machine *machine = checker->machine;
    for (unsigned i = 0; i < machine->state.thread_count; i++)
        for (unsigned reg = 0; reg < REG_P0; reg++) follow(search, machine->threads[i]->cpu.reg[reg]);
    for (uint64_t page = 0; page < ADDRESS_SPACE; page += PAGE_BYTES)
        if (memory_chunk_used(machine->memory, page / CHUNK_BYTES) &&
            memory_permissions(machine->memory, page) & ACCESS_WRITE && !heap_owns(checker, page))
            search_page(search, live_part(machine, page));
    while (search->waiting_count) {
        Extent rest = heap_block(checker, search->waiting[--search->waiting_count])->extent;
        for (uint32_t size; rest.size; rest.address += size, rest.size -= size)
            search_page(search, (Extent){rest.address, size = MIN(rest.size, PAGE_BYTES - rest.address % PAGE_BYTES)});
    }
}

// The lost blocks of one allocation's trace.
typedef struct Leak {
    uint32_t trace, blocks;
    uint64_t bytes;
} Leak;

static int compare_traces(const void *a, const void *b) {
    return (((const Leak *)a)->trace > ((const Leak *)b)->trace) -
           (((const Leak *)a)->trace < ((const Leak *)b)->trace);
}

static int compare_sizes(const void *a, const void *b) {
    uint64_t first = ((const Leak *)a)->bytes, second = ((const Leak *)b)->bytes;
    return first == second ? compare_traces(a, b) : first < second ? 1 : -1;
}

static bool is_suppressed(const Checker *checker, uint32_t trace) {
    CallTrace calls = trace_calls(checker, trace);
    for (unsigned i = 0; i < calls.depth; i++)
        if (suppressions_cover(checker->suppressions, CHECK_LEAKS, checker->machine, calls.returns[i])) return true;
    return false;
}

// Gives their number, with the largest first.
static size_t gather_leaks(const Search *search, Leak *leaks) {
    Checker *checker = search->checker;
    size_t lost = 0, count = 0;
    for (uint32_t number = 1; number <= checker->heap.block_count; number++) {
        const HeapBlock *block = heap_block(checker, number);
        if (block->kind == BLOCK_HEAP && !block->is_freed && !search->is_reached[number])
            leaks[lost++] = (Leak){block->allocated, 1, block->extent.size};
    }
    qsort(leaks, lost, sizeof *leaks, compare_traces);
    for (size_t i = 0; i < lost;) {
        Leak sum = {leaks[i].trace, 0, 0};
        for (; i < lost && leaks[i].trace == sum.trace; i++) sum.blocks++, sum.bytes += leaks[i].bytes;
        if (!is_suppressed(checker, sum.trace)) leaks[count++] = sum;
    }
    qsort(leaks, count, sizeof *leaks, compare_sizes);
    return count;
}

typedef struct Amount {
    char text[96];
} Amount;

static Amount amount_of(Leak leak, const char *end) {
    Amount amount;
    snprintf(amount.text, sizeof amount.text, "%" PRIu64 " byte%s in %u block%s%s", leak.bytes,
             leak.bytes == 1 ? "" : "s", leak.blocks, leak.blocks == 1 ? "" : "s", end);
    return amount;
}

static bool report_leaks(Checker *checker, const Leak *leaks, size_t count) {
    if (!count || !finding_begin(checker, CHECK_LEAKS, "memory leak")) return true;
    Leak total = {0};
    for (const Leak *leak = leaks; leak < leaks + count; leak++) {
        total.blocks += leak->blocks, total.bytes += leak->bytes;
        if (leak < leaks + SHOWN_LEAKS) finding_add_trace(checker, amount_of(*leak, ", allocated").text, leak->trace);
    }
    if (count > SHOWN_LEAKS) finding_advise(checker, "The rest come from %zu more places.\n", count - SHOWN_LEAKS);
    finding_say(checker, "the program exits with no pointer to %s", amount_of(total, "").text);
    return finding_end(checker, NO_OPERAND);
}

bool check_leaks(Checker *checker) {
    size_t room = checker->heap.block_count + 1;
    Search search = {checker, calloc(room, sizeof(bool)), calloc(room, sizeof(uint32_t)), 0};
    Leak *leaks = calloc(room, sizeof *leaks);
    bool goes_on = true;
    if (search.is_reached && search.waiting && leaks) {
        search_all(&search);
        goes_on = report_leaks(checker, leaks, gather_leaks(&search, leaks));
    } else {
        checker->lacks_memory = true;
    }
    free(search.is_reached);
    free(search.waiting);
    free(leaks);
    return goes_on;
}
