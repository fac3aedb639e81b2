#include "sim/check/accesses.h"

#include "sim/check/findings.h"
#include "sim/check/rounding.h"
#include "sim/check/stack.h"
#include "sim/core/symbolizer.h"
#include "exec/translate/inspection.h"
#include "exec/memory/mmu.h"
#include "decode/registers.h"

typedef struct Case {
    Checker *checker;
    const Instance *instance;
    Effects *effects;
    const Touch *touch;
} Case;

static unsigned base_of(const Instance *instance) {
    return instance->row->addressing ? instance->slot[__builtin_ctz(instance->row->addressing)] : NO_OPERAND;
}

static bool is_enabled(const Case *c, unsigned byte) {
    return !c->touch->is_masked || c->effects->touches.enabled.bytes[byte];
}

static bool is_vector(const Touch *touch) { return touch->extent.size >= LANEWISE_BYTES; }

static void say_access(const Case *c) {
    const char *kind = c->touch->stores ? "store" : "load";
    uint32_t size = c->touch->extent.size;
    if (is_vector(c->touch))
        finding_say(c->checker, "this vector %s", kind);
    else
        finding_say(c->checker, "this %s of %u byte%s", kind, size, size == 1 ? "" : "s");
}

// HVX code reads whole vectors, and string functions whole words. So a load may run out of its block if it is a vector
// that starts inside, before or after it is rounded, or a word that is aligned.
static bool may_run_out(const Case *c, const uint8_t *forbidden) {
    Extent extent = c->touch->extent;
    if (c->touch->stores) return false;
    if (is_vector(c->touch))
        return !*forbidden || !forbidden[unrounded_address(c->instance, c->touch) - extent.address];
    return extent.size >= sizeof(uint32_t) && extent.address % extent.size == 0 && memchr(forbidden, 0, extent.size);
}

static bool check_heap(const Case *c) {
    Checker *checker = c->checker;
    Extent extent = c->touch->extent;
    if (shadow_find(checker, MAP_FORBIDDEN, extent) == extent.size) return true;
    const uint8_t *forbidden = shadow_span(checker, MAP_FORBIDDEN, extent, ACCESS_READ);
    uint8_t strays[MAX_VECTOR_BYTES];
    for (unsigned i = 0; i < extent.size; i++) strays[i] = forbidden[i] && is_enabled(c, i);
    const uint8_t *first = memchr(strays, true, extent.size);
    if (!first || may_run_out(c, forbidden)) return true;
    uint32_t address = extent.address + (first - strays);
    if (!checker->is_fast && !c->touch->stores) c->effects->tainted = 0;
    if (!finding_begin(checker, CHECK_HEAP, NULL)) return finding_is_passed(checker);
    finding_title_at(checker, address);
    say_access(c);
    if (is_vector(c->touch)) {
        finding_say(checker, " strays in ");
        finding_say_lanes(checker, strays, extent.size, 1);
    } else {
        finding_say(checker, " strays");
    }
    finding_say(checker, ": ");
    finding_say_position(checker, address);
    return finding_end(checker, base_of(c->instance));
}

// A vector that is rounded down from a live address, or masked, may well start below the stack pointer.
static bool check_stack(const Case *c, uint32_t growth) {
    Checker *checker = c->checker;
    uint32_t address = c->touch->extent.address, skipped = 0;
    if (!stack_is_dead_at(checker->cpu, address, growth)) return true;
    while (skipped < c->touch->extent.size && !is_enabled(c, skipped)) skipped++;
    address = c->touch->stores ? address + skipped : unrounded_address(c->instance, c->touch);
    if (skipped == c->touch->extent.size || !stack_is_dead_at(checker->cpu, address, growth)) return true;
    if (!checker->is_fast && stack_moves_nearby(checker)) return true;
    if (!finding_begin(checker, CHECK_STACK, "access below the stack pointer")) return finding_is_passed(checker);
    uint32_t pointer = checker->cpu->reg[REG_SP] - growth;
    say_access(c);
    finding_say(checker, " is at 0x%08x, which is %u bytes below r29 = 0x%08x", address, pointer - address, pointer);
    finding_advise(checker, "Look for a pointer to a local variable of a function that has returned.\n");
    return finding_end(checker, base_of(c->instance));
}

static bool check_rounding(const Case *c) {
    Checker *checker = c->checker;
    uint32_t address = unrounded_address(c->instance, c->touch), low_bits = address - c->touch->extent.address;
    if (!low_bits || rounding_is_meant(checker, low_bits)) return true;
    if (!finding_begin(checker, CHECK_ALIGN, c->touch->stores ? "misaligned vector store" : "misaligned vector load"))
        return finding_is_passed(checker);
    finding_say(checker, "vmem needs a multiple of %u, and goes %u bytes back to find one: ", c->touch->extent.size,
                low_bits);
    if (heap_owns(checker, address))
        finding_say_position(checker, address);
    else
        finding_say(checker, "the address is %s", place_value(checker->machine, address).text);
    finding_advise(checker, "Align the data, as memalign does, or use vmemu, as HVX_UVector does.\n");
    return finding_end(checker, base_of(c->instance));
}

bool check_accesses(Checker *checker, const Instance *instance, Effects *effects, uint32_t growth) {
    const Touches *touches = &effects->touches;
    for (Case c = {checker, instance, effects, touches->list}; c.touch < touches->list + touches->count; c.touch++) {
        if (checks(checker, CHECK_ALIGN) && !check_rounding(&c)) return false;
        if (checks(checker, CHECK_HEAP) && !check_heap(&c)) return false;
        if (checks(checker, CHECK_STACK) && growth != STACK_MOVES && !check_stack(&c, growth)) return false;
    }
    return true;
}

bool check_vtcm(Checker *checker, const Instance *instance, const Effects *effects) {
    const Core *core = core_nearest(checker->cpu->arch);
    const Touches *touches = &effects->touches;
    Extent vtcm = {(uint32_t)core->vtcm_base << 16, (uint32_t)core->vtcm_kilobytes << 10};
    const Touch *touch = touches->list, *end = touch + touches->count;
    while (touch < end && extent_holds(vtcm, mmu_locate(checker->cpu, touch->extent.address))) touch++;
    bool scatters = row_scatters_or_gathers(instance->row) && !instance->row->writes;
    if (touch == end || !finding_begin(checker, CHECK_VTCM, scatters ? "scatter outside VTCM" : "gather outside VTCM"))
        return true;
    finding_say(checker, "this %s %s, but VTCM is the %u KB from 0x%08x", touch->stores ? "stores to" : "loads from",
                place_value(checker->machine, touch->extent.address).text, core->vtcm_kilobytes, vtcm.address);
    finding_advise(checker, "On the DSP this raises an exception.\n");
    return finding_end(checker, base_of(instance));
}
