// Cache operations, searches of the TLB and HVX contexts. It is linked with small stacks.
#include "tests/guests/standalone/probe.h"

RECORD(on_imprecise, 1);
RECORD(on_error, 2);
RECORD(on_fetch_miss, 4);
RECORD(on_data_miss, 6);
RECORD(on_trap0, 8);

enum { FAR = 0x40000000, TLBP = 0x6c80c000, TLBOC = 0x6ce0c000, XA_SHIFT = 27 };

static void cache_operations(void) {
    for (int round = 0; round < 3; round++) {
        tlb_write(1, 0);
        ATTEMPT(0, "dccleana(r0)", FAR + 5);
        SAW_FAULT(6, 0x70), EQUAL(seen[0].badva, FAR + 5);
        ATTEMPT(0, "icinva(r0)", FAR);
        SAW_FAULT(4, 0x60), EQUAL(seen[0].badva, FAR);
        ATTEMPT(0, "dcfetch(r0)", FAR);
        SAW_NOTHING();
        tlb_write(1, entry(FAR, 0, 0, U, GLOBAL));
        ATTEMPT(UM, "dcinva(r0)", FAR);
        SAW_FAULT(2, 0x22);
        ATTEMPT(UM, "icinva(r0)", FAR);
        SAW_NOTHING();
        tlb_write(1, entry(FAR, 0, 0, U | W, GLOBAL));
        ATTEMPT(UM, "dccleaninva(r0)", FAR);
        SAW_NOTHING();
    }
}

static void searches(void) {
    uint32_t count = seen[0].count;
    tlb_write(1, entry(FAR, 0, 0, ALL, 3));
    EQUAL(SUPERVISOR(TLBOC, entry(FAR, 0, 0, ALL, GLOBAL | 7), 0), 0x80000000);
    EQUAL(SUPERVISOR(TLBOC, entry(FAR, 0, 0, ALL, 3) << 1 >> 1, 0), 1);
    EQUAL(SUPERVISOR(TLBP, 3 << 20 | FAR >> 12, 0), 1), EQUAL(seen[0].count, count);
    tlb_write(2, entry(FAR, 0, 1, ALL, 3));
    EQUAL(SUPERVISOR(TLBP, 3 << 20 | FAR >> 12, 0), 1);
    SAW(1, 0x44);
    tlb_write(1, 0), tlb_write(2, 0);
}

// Gives the first word of v0 in that context, and then fills v0.
static uint32_t exchange(unsigned context, uint32_t value) {
    uint32_t old;
    WRITE_SYSTEM(ssr, XE | context << XA_SHIFT);
    __asm__ volatile("%0 = vextract(v0,%1); v0 = vsplat(%2)" : "=&r"(old) : "r"(0), "r"(value));
    WRITE_SYSTEM(ssr, 0);
    return old;
}

static void take_over(void *unused) {
    (void)unused;
    EQUAL(exchange(6, 50), 12);
}

static void contexts(void) {
    for (unsigned context = 0; context < 4; context++) exchange(context, context);
    for (unsigned context = 0; context < 4; context++) EQUAL(exchange(4 + context, 10 + context), context);
    EQUAL(exchange(2, 12), 12);
    thread_start(1, take_over, NULL), thread_join(1);
    EQUAL(exchange(2, 0), 50), EQUAL(exchange(3, 0), 13);
}

int main(void) {
    cache_operations();
    searches();
    contexts();
    return 0;
}
