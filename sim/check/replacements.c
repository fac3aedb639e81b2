#include "sim/check/replacements.h"

#include "sim/check/findings.h"
#include "sim/check/system_calls.h"
#include "sim/check/traces.h"
#include "sim/core/symbolizer.h"
#include "exec/memory/debug_filter.h"
#include "exec/memory/mmu.h"

#include <sys/param.h>

enum { NONE = -1 };

typedef struct Replacement Replacement;
struct Replacement {
    const char *name;
    Service (*serve)(Checker *checker, const Replacement *self, uint32_t *reg);
    uint8_t argument_count;
    int8_t size, alignment; // the arguments that give these, or NONE
    bool is_of_cxx;         // the C++ library's own version calls malloc, and a program's may do more than that
};

// Allocating.

static bool is_power_of_two(uint32_t number) { return number && !(number & (number - 1)); }

// The program's function then sets errno or throws.
static Service decline(const Checker *checker, const Replacement *self, uint32_t *reg) {
    if (checker->is_fast) return SERVICE_STOPPED;
    reg[self->size] = UINT32_MAX;
    return SERVICE_DECLINED;
}

static Service allocate(Checker *checker, const Replacement *self, uint32_t *reg, uint64_t size, uint32_t *address) {
    uint32_t alignment = self->alignment == NONE ? 0 : reg[self->alignment];
    if (checker->is_fast && (size > INT32_MAX || !heap_allocates_quickly(checker, size, alignment)))
        return SERVICE_STOPPED;
    bool is_possible = size <= INT32_MAX && (!alignment || is_power_of_two(alignment));
    uint32_t block = is_possible ? heap_allocate(checker, size, alignment, trace_take(checker)) : 0;
    if (!block) return decline(checker, self, reg);
    *address = block;
    return SERVICE_DONE;
}

static Service serve_malloc(Checker *checker, const Replacement *self, uint32_t *reg) {
    return allocate(checker, self, reg, reg[self->size], reg);
}

static Service serve_calloc(Checker *checker, const Replacement *self, uint32_t *reg) {
    uint64_t size = (uint64_t)reg[0] * reg[1];
    Service service = allocate(checker, self, reg, size, reg);
    if (service != SERVICE_DONE) return service;
    Extent block = {reg[0], size};
    bool is_fresh = !checker->cpu->system && !heap_frees_quickly(heap_block(checker, heap_find(checker, reg[0])));
    void *bytes = is_fresh ? NULL : memory_span_quietly(checker->cpu->memory, block.address, size, ACCESS_WRITE);
    if (bytes) memset(bytes, 0, size);
    shadow_define(checker, block, true);
    return SERVICE_DONE;
}

static Service serve_posix_memalign(Checker *checker, const Replacement *self, uint32_t *reg) {
    uint32_t address;
    if (checker->is_fast) return SERVICE_STOPPED;
    if (reg[self->alignment] < sizeof address) return SERVICE_DECLINED;
    Service service = allocate(checker, self, reg, reg[self->size], &address);
    if (service != SERVICE_DONE) return service;
    if (!memory_poke(checker->cpu->memory, mmu_locate(checker->cpu, reg[0]), &address, sizeof address))
        return decline(checker, self, reg);
    shadow_define(checker, (Extent){reg[0], sizeof address}, true);
    reg[0] = 0;
    return SERVICE_DONE;
}

// Freeing.

static bool is_live_at(Checker *checker, uint32_t number, uint32_t address) {
    const HeapBlock *block = number ? heap_block(checker, number) : NULL;
    return block && block->kind != BLOCK_UNUSED && !block->is_freed && block->extent.address == address;
}

// If the run goes on, the call does nothing and gives a null pointer.
static Service report_bad_free(Checker *checker, uint32_t number, uint32_t address) {
    const HeapBlock *block = number ? heap_block(checker, number) : NULL;
    bool is_double = block && block->is_freed && block->extent.address == address;
    bool goes_on = finding_is_passed(checker);
    if (checks(checker, CHECK_HEAP) && finding_begin(checker, CHECK_HEAP, is_double ? "double free" : "bad free")) {
        finding_say(checker, "the pointer ");
        finding_say_position(checker, address);
        goes_on = finding_end(checker, NO_OPERAND);
    }
    if (goes_on) checker->cpu->reg[0] = 0;
    return goes_on ? SERVICE_DONE : SERVICE_STOPPED;
}

static Service serve_free(Checker *checker, const Replacement *self, uint32_t *reg) {
    (void)self;
    uint32_t number = heap_find(checker, reg[0]);
    if (!reg[0]) return SERVICE_DONE;
    if (!is_live_at(checker, number, reg[0])) return report_bad_free(checker, number, reg[0]);
    if (checker->is_fast && !heap_frees_quickly(heap_block(checker, number))) return SERVICE_STOPPED;
    heap_free(checker, number, trace_take(checker));
    return SERVICE_DONE;
}

// The block always moves, so that a stale pointer shows.
static Service serve_realloc(Checker *checker, const Replacement *self, uint32_t *reg) {
    uint32_t old = reg[0], number = heap_find(checker, old);
    if (!old) return serve_malloc(checker, self, reg);
    if (!is_live_at(checker, number, old)) return report_bad_free(checker, number, old);
    const HeapBlock *block = heap_block(checker, number);
    uint32_t kept = MIN(block->extent.size, reg[1]);
    Service service =
        checker->is_fast && !heap_frees_quickly(block) ? SERVICE_STOPPED : serve_malloc(checker, self, reg);
    if (service == SERVICE_DECLINED) reg[0] = 0;
    if (service != SERVICE_DONE) return service;
    const void *from = memory_span_quietly(checker->cpu->memory, old, kept, ACCESS_READ);
    void *to = memory_span_quietly(checker->cpu->memory, reg[0], kept, ACCESS_WRITE);
    if (from && to) memcpy(to, from, kept);
    shadow_copy(checker, reg[0], old, kept);
    heap_free(checker, number, heap_block(checker, heap_find(checker, reg[0]))->allocated);
    return SERVICE_DONE;
}

static Service serve_usable_size(Checker *checker, const Replacement *self, uint32_t *reg) {
    (void)self;
    uint32_t number = heap_find(checker, reg[0]);
    reg[0] = is_live_at(checker, number, reg[0]) ? heap_block(checker, number)->extent.size : 0;
    return SERVICE_DONE;
}

// Requests, numbered as in toolchain/include/hexsim_check.h.

typedef enum Request {
    REQUEST_ALLOCATED = 1,
    REQUEST_FREED,
    REQUEST_FORBIDDEN,
    REQUEST_UNDEFINED,
    REQUEST_DEFINED,
    REQUEST_STACK,
    REQUEST_EXPECT_DEFINED,
} Request;

static Service serve_request(Checker *checker, const Replacement *self, uint32_t *reg) {
    (void)self;
    Extent extent = {reg[1], MIN(reg[2], UINT32_MAX - reg[1])};
    uint32_t number = reg[0] == REQUEST_FREED ? heap_find_declared(checker, BLOCK_CUSTOM, extent.address) : 0;
    if (checker->is_fast && reg[0] > REQUEST_DEFINED) return SERVICE_STOPPED;
    switch (reg[0]) {
    case REQUEST_ALLOCATED:
        if (!extent.address) break;
        heap_declare(checker, BLOCK_CUSTOM, extent, trace_take(checker));
        shadow_mark(checker, extent, BYTES_UNDEFINED);
        break;
    case REQUEST_FREED:
        if (!extent.address) break;
        if (!is_live_at(checker, number, extent.address)) return report_bad_free(checker, number, extent.address);
        heap_free(checker, number, trace_take(checker));
        break;
    case REQUEST_FORBIDDEN: shadow_mark(checker, extent, BYTES_FORBIDDEN); break;
    case REQUEST_UNDEFINED: shadow_mark(checker, extent, BYTES_UNDEFINED); break;
    case REQUEST_DEFINED: shadow_mark(checker, extent, BYTES_DEFINED); break;
    case REQUEST_STACK: heap_declare(checker, BLOCK_STACK, extent, 0); break;
    case REQUEST_EXPECT_DEFINED:
        if (!check_use(checker, &(CallUse){USE_READ, "hexsim_expect_defined", extent.address, extent.size}))
            return SERVICE_STOPPED;
        break;
    default: break; // of a later version
    }
    return SERVICE_DONE;
}

// valloc, reallocarray, strdup and the like call these. musl's own names are here too, since one of its blocks may be
// allocated by one name and freed by another.
static const Replacement replacements[] = {
    {"malloc", serve_malloc, 1, 0, NONE, false},
    {"__libc_malloc", serve_malloc, 1, 0, NONE, false},
    {"__libc_malloc_impl", serve_malloc, 1, 0, NONE, false},
    {"calloc", serve_calloc, 2, 1, NONE, false},
    {"__libc_calloc", serve_calloc, 2, 1, NONE, false},
    {"realloc", serve_realloc, 2, 1, NONE, false},
    {"__libc_realloc", serve_realloc, 2, 1, NONE, false},
    {"free", serve_free, 1, NONE, NONE, false},
    {"__libc_free", serve_free, 1, NONE, NONE, false},
    {"memalign", serve_malloc, 2, 1, 0, false},
    {"aligned_alloc", serve_malloc, 2, 1, 0, false},
    {"posix_memalign", serve_posix_memalign, 3, 2, 1, false},
    {"malloc_usable_size", serve_usable_size, 1, NONE, NONE, false},
    {"hexsim_check_request", serve_request, 3, NONE, NONE, false},
    {"_Znwj", serve_malloc, 1, 0, NONE, true},
    {"_Znaj", serve_malloc, 1, 0, NONE, true},
    {"_ZnwjSt11align_val_t", serve_malloc, 2, 0, 1, true},
    {"_ZnajSt11align_val_t", serve_malloc, 2, 0, 1, true},
    {"_ZdlPv", serve_free, 1, NONE, NONE, true},
    {"_ZdaPv", serve_free, 1, NONE, NONE, true},
    {"_ZdlPvj", serve_free, 1, NONE, NONE, true},
    {"_ZdaPvj", serve_free, 1, NONE, NONE, true},
    {"_ZdlPvSt11align_val_t", serve_free, 1, NONE, NONE, true},
    {"_ZdaPvSt11align_val_t", serve_free, 1, NONE, NONE, true},
    {"_ZdlPvjSt11align_val_t", serve_free, 1, NONE, NONE, true},
    {"_ZdaPvjSt11align_val_t", serve_free, 1, NONE, NONE, true},
};

static const Symbol *function_named(Image *image, const char *name) {
    const Symbol *symbol = symbol_named(image, name);
    return symbol && symbol->section && symbol->kind != SYMBOL_VARIABLE ? symbol : NULL;
}

static bool has_malloc(const Machine *machine) {
    for (unsigned i = 0; i < machine->image_count; i++)
        if (function_named(machine->images[i], "malloc")) return true;
    return false;
}

bool replacements_find(Checker *checker) {
    const Machine *machine = checker->machine;
    for (; checker->images_seen < machine->image_count; checker->images_seen++) {
        bool has_c_allocator = has_malloc(machine);
        for (const Replacement *own = replacements; own < replacements + sizeof replacements / sizeof *own; own++) {
            const Symbol *function = function_named(machine->images[checker->images_seen], own->name);
            bool is_wanted =
                checks(checker, CHECK_HEAP | CHECK_LEAKS | CHECK_UNINIT) && !(own->is_of_cxx && has_c_allocator);
            if (!function || !(is_wanted || own->serve == serve_request)) continue;
            void **place = hash_table_place(&checker->replacements, function->address);
            if (!place) return false;
            *place = (void *)own;
        }
    }
    return true;
}

Service replacement_serve(Checker *checker) {
    const Replacement *own = hash_table_get(&checker->replacements, checker->pc);
    Cpu *cpu = checker->cpu;
    if (checker->is_fast && memory_debug_filter(cpu->memory)) return SERVICE_STOPPED; // a watchpoint may be waiting
    for (unsigned i = 0; i < own->argument_count; i++)
        if (cpu->shadow.undefined[i] && !check_use(checker, &(CallUse){USE_REGISTER, own->name, .address = i}))
            return SERVICE_STOPPED;
    cpu->shadow.undefined[REG_LR] = 0; // so that nothing can stop the return
    return own->serve(checker, own, cpu->reg);
}
