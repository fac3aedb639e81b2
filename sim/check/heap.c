#include "sim/check/heap.h"

#include "sim/core/os_ops.h"

#include <sys/param.h>

// The allocator takes spans from the system, and cuts each into the slots of one size class. A slot is a red zone and
// a block, and a large block has a span of its own.
enum {
    SPAN_BITS = 16,
    SPAN_BYTES = 1 << SPAN_BITS,
    SPAN_COUNT = 1 << (32 - SPAN_BITS),
    LARGE_SLOT_BYTES = 32 << 10,
    LARGE_CLASS = SIZE_CLASSES - 1,
    LEAST_ZONE = 32,
    MOST_ZONE = 2048,
    QUARANTINE_BYTES = 4 << 20,
    LARGE_QUARANTINE_BYTES = 64 << 20,
    DECLARED_LISTS = 1 << 16,
    MAX_BLOCKS = 1 << 26,
};

// Where a system that maps nothing has room: below the library's buffers.
#define BARE_AREA 0x60000000U
#define BARE_AREA_END 0xa0000000U

typedef struct Span {
    Extent extent;
    uint32_t slot_bytes, slot_count, first_block;
} Span;

typedef struct Ledger {
    Span spans[SPAN_COUNT];           // for each SPAN_BYTES of the address space
    uint32_t buckets[DECLARED_LISTS]; // lists of declared blocks, by a hash of their addresses
    uint32_t stacks;                  // the list of declared stacks
    HeapBlock blocks[MAX_BLOCKS];
} Ledger;

// A part of the ledger. If the host has no memory for it, the run ends with the packet.
static void *entry_at(Checker *checker, size_t offset, size_t size, Access access) {
    return memory_span_quietly(checker->monitor.memories[LEDGER], offset, size, access);
}
#define ENTRY(member, access)                                                                                        \
    ((__typeof__(((Ledger *)0)->member) *)entry_at(checker, offsetof(Ledger, member), sizeof(((Ledger *)0)->member), \
                                                   access))

const HeapBlock *heap_block(Checker *checker, uint32_t number) { return ENTRY(blocks[number], ACCESS_READ); }
static HeapBlock *changed_block(Checker *checker, uint32_t number) { return ENTRY(blocks[number], ACCESS_WRITE); }

static Span span_at(Checker *checker, uint32_t address) {
    const Span *span = ENTRY(spans[address >> SPAN_BITS], ACCESS_READ);
    return span ? *span : (Span){0};
}

// Gives the number of the first, or 0.
static uint32_t add_records(Checker *checker, uint32_t count) {
    HeapState *heap = &checker->heap;
    uint32_t first = heap->block_count + 1;
    if (count == 1 && heap->unused) {
        first = heap->unused;
        heap->unused = heap_block(checker, first)->next;
        return first;
    }
    if (first + count > MAX_BLOCKS ||
        !entry_at(checker, offsetof(Ledger, blocks[first]), count * sizeof(HeapBlock), ACCESS_WRITE))
        return 0;
    heap->block_count += count;
    return first;
}

static void drop_record(Checker *checker, uint32_t number) {
    *changed_block(checker, number) = (HeapBlock){.next = checker->heap.unused};
    checker->heap.unused = number;
}

// Sizes.

typedef struct Fitting {
    uint32_t zone, alignment, skew; // the block starts `skew` past a multiple of `alignment`
    uint64_t slot_bytes;
    unsigned size_class;
} Fitting;

// A block that could hold a vector is not aligned for one by luck, and has at least a vector's length before it.
static Fitting fitting_for(uint32_t size, uint32_t alignment) {
    enum { SHORT_VECTOR = 64, STEP_BITS = 3, LEAST_STEP_BITS = 4 };
    Fitting fit = {.zone = LEAST_ZONE, .alignment = MAX(alignment, (uint32_t)MALLOC_ALIGNMENT)};
    if (size >= SHORT_VECTOR && fit.alignment < SHORT_VECTOR)
        fit.skew = SHORT_VECTOR - fit.alignment, fit.alignment = SHORT_VECTOR;
    if (fit.alignment >= SHORT_VECTOR)
        fit.zone = MIN(MAX(size / 8 & -MALLOC_ALIGNMENT, (uint32_t)MAX_VECTOR_BYTES), (uint32_t)MOST_ZONE);
    uint64_t last = (uint64_t)fit.zone + fit.alignment - MALLOC_ALIGNMENT + (size ?: 1) - 1;
    unsigned step_bits = MAX(63 - __builtin_clzll(last) - STEP_BITS, LEAST_STEP_BITS);
    bool is_large = last >= LARGE_SLOT_BYTES;
    fit.slot_bytes = is_large ? last + 1 : ((last >> step_bits) + 1) << step_bits;
    fit.size_class = is_large ? LARGE_CLASS : ((step_bits - LEAST_STEP_BITS) << STEP_BITS) + (last >> step_bits);
    return fit;
}

// Spans.

static uint32_t find_bare_room(Checker *checker, uint64_t bytes) {
    for (uint32_t start = BARE_AREA, at = start; at < BARE_AREA_END; at += SPAN_BYTES) {
        if (heap_owns(checker, at))
            start = at + SPAN_BYTES;
        else if (at + SPAN_BYTES - start >= bytes)
            return start;
    }
    return 0;
}

static void set_spans(Checker *checker, Extent extent, Span span) {
    for (uint32_t at = 0; at < extent.size; at += SPAN_BYTES) {
        Span *entry = ENTRY(spans[(extent.address + at) >> SPAN_BITS], ACCESS_WRITE);
        if (entry) *entry = span;
    }
}

static uint32_t dequeue(Checker *checker, BlockQueue *queue) {
    uint32_t number = queue->first;
    const HeapBlock *block = heap_block(checker, number);
    queue->first = block->next;
    queue->bytes -= block->extent.size + LEAST_ZONE;
    return number;
}

static void release_large_block(Checker *checker) {
    Machine *machine = checker->machine;
    uint32_t number = dequeue(checker, &checker->heap.large_quarantine);
    Extent span = span_at(checker, heap_block(checker, number)->slot).extent;
    set_spans(checker, span, (Span){0});
    drop_record(checker, number);
    if (machine->os->unmap)
        machine->os->unmap(machine, span.address, span.size);
    else
        memory_map(machine->memory, span.address, span.size, ACCESS_READ | ACCESS_WRITE | ACCESS_EXECUTE);
}

static uint32_t map_span(Checker *checker, uint64_t bytes) {
    Machine *machine = checker->machine;
    for (;; release_large_block(checker)) {
        uint32_t address = machine->os->map ? machine->os->map(machine, bytes) : find_bare_room(checker, bytes);
        if (address || !checker->heap.large_quarantine.first) return address;
    }
}

static void add_span(Checker *checker, Fitting fit) {
    enum { LEAST_SLOTS = 8 };
    bool is_large = fit.size_class == LARGE_CLASS;
    uint64_t bytes = roundup(fit.slot_bytes * (is_large ? 1 : LEAST_SLOTS) + MOST_ZONE, SPAN_BYTES);
    uint32_t address = bytes < INT32_MAX ? map_span(checker, bytes) : 0;
    uint32_t count = is_large ? 1 : (bytes - MOST_ZONE) / fit.slot_bytes;
    uint32_t first = address ? add_records(checker, count) : 0;
    if (!first) return;
    Extent extent = {address, bytes};
    set_spans(checker, extent, (Span){extent, fit.slot_bytes, count, first});
    uint32_t unmarked = is_large && fit.alignment < SPAN_BYTES ? fit.slot_bytes - 2 * (fit.zone + fit.alignment) : 0;
    if (unmarked > fit.slot_bytes) unmarked = 0;
    uint32_t head = fit.zone + MIN(fit.alignment, (uint32_t)SPAN_BYTES); // a large block's own bytes need no marks
    shadow_mark(checker, (Extent){address, head}, BYTES_FORBIDDEN);
    shadow_mark(checker, (Extent){address + head + unmarked, bytes - head - unmarked}, BYTES_FORBIDDEN);
    for (uint32_t i = 0; i < count; i++)
        *changed_block(checker, first + i) = (HeapBlock){.slot = address + i * fit.slot_bytes,
                                                         .next = i + 1 < count ? first + i + 1 : 0,
                                                         .size_class = fit.size_class};
    checker->heap.free[fit.size_class] = first;
    checker->origin_count = 0; // no block has come of that yet
}

// Allocating and freeing.

bool heap_allocates_quickly(const Checker *checker, uint32_t size, uint32_t alignment) {
    return checker->heap.free[fitting_for(size, alignment).size_class];
}

bool heap_frees_quickly(const HeapBlock *block) { return block->size_class != LARGE_CLASS; }

uint32_t heap_allocate(Checker *checker, uint32_t size, uint32_t alignment, uint32_t trace) {
    Fitting fit = fitting_for(size, alignment);
    uint32_t *list = &checker->heap.free[fit.size_class];
    if (!*list) add_span(checker, fit);
    if (!*list) return 0;
    HeapBlock *block = changed_block(checker, *list);
    uint32_t start = block->slot + fit.zone;
    *list = block->next;
    *block = (HeapBlock){{start + ((fit.skew - start) & (fit.alignment - 1)), size},
                         block->slot,
                         .allocated = trace,
                         .kind = BLOCK_HEAP,
                         .size_class = fit.size_class};
    shadow_mark(checker, block->extent, BYTES_UNDEFINED);
    return block->extent.address;
}

void heap_free(Checker *checker, uint32_t number, uint32_t trace) {
    HeapState *heap = &checker->heap;
    HeapBlock *block = changed_block(checker, number);
    block->is_freed = true;
    block->freed = trace;
    shadow_mark(checker, block->extent, BYTES_FORBIDDEN);
    if (block->kind != BLOCK_HEAP) return;
    BlockQueue *queue = heap_frees_quickly(block) ? &heap->quarantine : &heap->large_quarantine;
    *(queue->first ? &changed_block(checker, queue->last)->next : &queue->first) = number;
    queue->last = number;
    queue->bytes += block->extent.size + LEAST_ZONE;
    while (queue == &heap->large_quarantine && queue->bytes > LARGE_QUARANTINE_BYTES && queue->first != number)
        release_large_block(checker);
    while (heap->quarantine.bytes > QUARANTINE_BYTES) {
        uint32_t oldest = dequeue(checker, &heap->quarantine);
        block = changed_block(checker, oldest);
        block->next = heap->free[block->size_class];
        heap->free[block->size_class] = oldest;
    }
}

// Declared blocks.

static uint32_t *list_for(Checker *checker, BlockKind kind, uint32_t address, Access access) {
    return kind == BLOCK_STACK ? ENTRY(stacks, access) : ENTRY(buckets[address * 0x9e3779b1 >> 16], access);
}

uint32_t heap_find_declared(Checker *checker, BlockKind kind, uint32_t address) {
    const uint32_t *next = list_for(checker, kind, address, ACCESS_READ);
    for (const HeapBlock *block; next && *next; next = &block->next)
        if ((block = heap_block(checker, *next))->extent.address == address && block->kind == kind) return *next;
    return 0;
}

static bool overlap(Extent a, Extent b) { return extent_holds(a, b.address) || extent_holds(b, a.address); }

void heap_declare(Checker *checker, BlockKind kind, Extent extent, uint32_t trace) {
    uint32_t *list = list_for(checker, kind, extent.address, ACCESS_WRITE);
    for (uint32_t *link = list, number; link && (number = *link);) {
        HeapBlock *old = changed_block(checker, number);
        if (kind == BLOCK_STACK ? overlap(old->extent, extent)
                                : old->kind == kind && old->extent.address == extent.address)
            *link = old->next, drop_record(checker, number);
        else
            link = &old->next;
    }
    uint32_t number = list ? add_records(checker, 1) : 0;
    if (!number) return;
    *changed_block(checker, number) = (HeapBlock){extent, .next = *list, .allocated = trace, .kind = kind};
    *list = number;
}

// Finding.

bool heap_owns(Checker *checker, uint32_t address) { return span_at(checker, address).slot_count; }

uint32_t heap_find(Checker *checker, uint32_t address) {
    Span span = span_at(checker, address);
    if (!span.slot_count) return 0;
    return span.first_block + MIN((address - span.extent.address) / span.slot_bytes, span.slot_count - 1);
}

// Running off the end is the likelier mistake.
static uint64_t remoteness(Extent extent, uint32_t address) {
    if (extent_holds(extent, address)) return 0;
    return address < extent.address ? 2ULL * (extent.address - address) : address - extent.address - extent.size + 1;
}

static const HeapBlock *nearest_of(Checker *checker, uint32_t address, unsigned kinds, bool may_be_freed) {
    const HeapBlock *nearest = NULL;
    uint64_t least = 2ULL * SPAN_BYTES;
    for (uint32_t number = 1; number <= checker->heap.block_count; number++) {
        const HeapBlock *block = heap_block(checker, number);
        uint64_t own = remoteness(block->extent, address);
        if (kinds >> block->kind & 1 && own < least && (may_be_freed || !block->is_freed)) nearest = block, least = own;
    }
    return nearest;
}

// The record of a declared block outlasts it, and may lie under a later one.
static const HeapBlock *nearest_declared(Checker *checker, uint32_t address, unsigned kinds) {
    const HeapBlock *any = nearest_of(checker, address, kinds, true);
    const HeapBlock *live = nearest_of(checker, address, kinds, false);
    return any && live && overlap(any->extent, live->extent) ? live : any;
}

// A custom allocator's pool may be a block of the heap, or a buffer.
const HeapBlock *heap_nearest(Checker *checker, uint32_t address) {
    const HeapBlock *outer = heap_owns(checker, address) ? nearest_of(checker, address, 1 << BLOCK_HEAP, true)
                                                         : nearest_declared(checker, address, 1 << BLOCK_BUFFER);
    const HeapBlock *inner = nearest_declared(checker, address, 1 << BLOCK_CUSTOM);
    bool is_in_pool = inner && outer && !outer->is_freed && extent_holds(outer->extent, address) &&
                      extent_holds(outer->extent, inner->extent.address);
    return !outer || is_in_pool ? inner : outer;
}

const HeapBlock *heap_holder(Checker *checker, uint32_t address) {
    const uint32_t *next = list_for(checker, BLOCK_STACK, address, ACCESS_READ);
    const HeapBlock *block;
    for (; next && *next; next = &block->next)
        if (extent_holds((block = heap_block(checker, *next))->extent, address)) return block;
    uint32_t number = heap_find(checker, address);
    block = number ? heap_block(checker, number) : NULL;
    return block && !block->is_freed && extent_holds(block->extent, address) ? block : NULL;
}
