// Each event, and the system registers. It is linked with small stacks, so that it lies in one megabyte.
#include "tests/guests/standalone/probe.h"

RECORD(on_imprecise, 1);
RECORD(on_error, 2);
RECORD(on_fetch_miss, 4);
RECORD(on_data_miss, 6);
RECORD(on_trap0, 8);
RECORD(on_trap1, 9);
RECORD(on_float_trap, 11);
RECORD(on_interrupt, 16);

enum { FAR = 0x40000000 };

static _Alignas(8) volatile uint32_t cell[2];

static void traps(void) {
    ATTEMPT(0, "trap0(#7)", 0);
    SAW(8, 7), EQUAL(seen[0].elr, seen[0].packet + 4);
    ATTEMPT(UM, "trap1(#9)", 0);
    SAW(9, 9), EQUAL(seen[0].elr, seen[0].packet + 4), CHECK(seen[0].ssr & UM);
    ATTEMPT(0, "brkpt", 0);
    SAW_NOTHING();
    EQUAL(ATTEMPT(UM, "trap0(#0)", 0x13), 0); // semihosting takes no event
    SAW_NOTHING();
    ATTEMPT(0, "r1 = ##0x2000000; usr = r1; r0 = sfsub(r0,r0)", 0x7f800000);
    __asm__ volatile("usr = %0" : : "r"(0));
    SAW(11, 0xbf), EQUAL(seen[0].elr, seen[0].packet + 16);
    ATTEMPT(0, "r1 = memw_locked(r0)", cell);
    EQUAL(ATTEMPT(0, "memw_locked(r0,p0) = r1; r0 = p0", cell), 0); // the event dropped the reservation
}

static void errors(void) {
    EQUAL(ATTEMPT(0, "r0 = memw(r0+#0)", (uint32_t)cell + 2), (uint32_t)cell + 2);
    SAW_FAULT(2, 0x20), EQUAL(seen[0].badva, (uint32_t)cell + 2), EQUAL(seen[0].ssr & (V0 | V1 | BVS), V0);
    ATTEMPT(0, "{ memh(r0+#2) = r0; memb(r0+#0) = r0 }", (uint32_t)cell + 1);
    SAW_FAULT(2, 0x21), EQUAL(seen[0].badva, (uint32_t)cell + 3), EQUAL(seen[0].ssr & (V0 | V1 | BVS), V1 | BVS);
    EQUAL(READ_SYSTEM(badva0), (uint32_t)cell + 2), EQUAL(READ_SYSTEM(badva1), (uint32_t)cell + 3), EQUAL(cell[0], 0);
    ATTEMPT(0, "jumpr r0", 0x100002);
    SAW(2, 0x1e);
    ATTEMPT(0, ".word 0x4000,0x4000,0x4000,0x4000,0xc000", 0);
    SAW_FAULT(2, 0x15);
    ATTEMPT(0, "p0 = cmp.eq(r0,r0); p1 = p0; { if (p0) r1 = #1; if (p1) r1 = #2 }", 0);
    SAW(2, 0x1d);
    CLEAR_BITS(ssr, XE);
    ATTEMPT(0, "v0 = vsplat(r0)", 0);
    SAW_FAULT(2, 0x16);
    ATTEMPT(XE, "v0 = vsplat(r0)", 0);
    SAW_NOTHING();
    ATTEMPT(EX, "r0 = memw(r0+#0)", 1);
    SAW_FAULT(2, 0x03), EQUAL(READ_SYSTEM(diag), 0x20);
    tlb_write(1, entry(FAR, 1ULL << 32, 0, ALL, GLOBAL));
    ATTEMPT(0, "r0 = memw(r0+#0)", FAR);
    SAW_FAULT(2, 0x01);
    tlb_write(1, 0);
}

static void privileges(void) {
    ATTEMPT(UM, "r0 = ssr", 0);
    SAW_FAULT(2, 0x1b);
    ATTEMPT(UM | GM, "rte", 0);
    SAW_FAULT(2, 0x1b);
    ATTEMPT(UM, "r0 = gelr", 0);
    SAW_FAULT(2, 0x1a);
    EQUAL(ATTEMPT(UM | GM, "gosp = r0; r0 = #0; r0 = gosp", 77), 77);
    SAW_NOTHING();
}

// A packet that faults changes no system register, and one that commits reads the old values.
static void precision(void) {
    WRITE_SYSTEM(sgp1, 5);
    EQUAL(ATTEMPT(0, "{ crswap(r0,sgp1); r1 = memw(r0+#0) }", 1), 1);
    SAW_FAULT(2, 0x20), EQUAL(READ_SYSTEM(sgp1), 5);
    ATTEMPT(0, "{ sgp1 = r0; memw(r0+#0) = r0 }", FAR);
    SAW_FAULT(6, 0x71), EQUAL(READ_SYSTEM(sgp1), 5);
    EQUAL(ATTEMPT(0, "{ crswap(r0,sgp1); r1 = memw(r0+#0) }", cell), 5);
    EQUAL(READ_SYSTEM(sgp1), cell);
    EQUAL(ATTEMPT(0, "r1 = #6; crswap(r1:0,sgp1:0); r3:2 = s1:0; s1:0 = r1:0; r0 = add(r2,r3)", 30), 36);
    EQUAL(READ_SYSTEM(sgp1), cell);
}

static void misses(void) {
    static _Alignas(4096) uint32_t page[1024] = {[1023] = 0x7f004000}; // a nop that does not end its packet
    ATTEMPT(0, "r0 = memw(r0+#4)", FAR);
    SAW_FAULT(6, 0x70), EQUAL(seen[0].badva, FAR + 4);
    ATTEMPT(0, "jumpr r0", FAR);
    SAW(4, 0x60), EQUAL(seen[0].elr, FAR);
    tlb_write(1, entry(FAR, (uint32_t)page, 0, ALL, GLOBAL));
    ATTEMPT(0, "jumpr r0", FAR + 4092);
    SAW(4, 0x61), EQUAL(seen[0].elr, FAR + 4092);
    for (int i = 0; i < 3; i++) ATTEMPT(0, "r0 = memw(r0+#0)", FAR);
    SAW_NOTHING();
    tlb_write(2, entry(FAR, 0, 4, ALL, GLOBAL));
    for (int i = 0; i < 3; i++) {
        ATTEMPT(0, "r0 = memw(r0+#0)", FAR);
        SAW(1, 0x44), EQUAL(seen[0].elr, seen[0].packet + 4);
    }
    tlb_write(1, 0), tlb_write(2, 0);
}

static void interrupts(void) {
    ATTEMPT(0, ".word 0x6460c040", 1); // nmi(r0)
    SAW(1, 0x43), EQUAL(seen[0].elr, seen[0].packet + 4);
    uint32_t count = seen[0].count;
    SUPERVISOR(SWI_R0, 1U << 31 | 1 << 5 | 1 << 3 | 1 << 2, 0);
    SUPERVISOR(CSWI_R0, 1 << 2, 0);
    CLEAR_BITS(syscfg, GIE);
    WRITE_SYSTEM(imask, 1U << 31);
    SET_BITS(ssr, IE);
    EQUAL(seen[0].count, count), EQUAL(READ_SYSTEM(s20), 1U << 31 | 1 << 5 | 1 << 3);
    SET_BITS(syscfg, GIE);
    SAW(16, 0xc5), EQUAL(seen[0].count, count + 2); // after 3
    EQUAL(READ_SYSTEM(s20), 1U << 31), EQUAL(READ_SYSTEM(s22), 1 << 5 | 1 << 3);
    SUPERVISOR(SWI_R0, 1 << 3, 0);
    EQUAL(seen[0].count, count + 2);
    SUPERVISOR(CIAD_R0, 1 << 3, 0);
    SAW(16, 0xc3);
    SUPERVISOR(SIAD_R0, 1U << 31, 0);
    WRITE_SYSTEM(imask, 0);
    EQUAL(seen[0].count, count + 3);
    ATTEMPT(0, ".word 0x6400c060", 1U << 31); // ciad(r0)
    SAW(16, 0xdf), EQUAL(seen[0].elr, seen[0].packet + 4);
}

static void registers(void) {
    WRITE_SYSTEM(rev, 0), WRITE_SYSTEM(htid, 3), WRITE_SYSTEM(elr, 0x1237), WRITE_SYSTEM(s60, 9);
    EQUAL(READ_SYSTEM(rev), 0x4060), EQUAL(READ_SYSTEM(htid), 0), EQUAL(READ_SYSTEM(elr), 0x1234);
    SET_BITS(syscfg, 0x80001c00);
    EQUAL(READ_SYSTEM(syscfg) & 0x80001c00, 0);
    // r0 = memw_phys(r0,r1), of the number of TLB entries in the configuration table.
    EQUAL(SUPERVISOR(0x9200e100, (uint64_t)READ_SYSTEM(cfgbase) << 5 << 32 | 0x2c, 0), 128);
    EQUAL(ATTEMPT(0, "r1 = pcyclelo; nop; nop; r0 = pcyclelo; r0 = sub(r0,r1)", 0), 2 * 3);
    EQUAL(ATTEMPT(0, "r1 = pcyclelo; r0 = c14; r0 = sub(r0,r1)", 0), 2);
    CLEAR_BITS(syscfg, COUNTING);
    WRITE_SYSTEM(pcyclehi, 7), WRITE_SYSTEM(pcyclelo, ~0U);
    EQUAL(READ_SYSTEM(pcyclelo), ~0U), EQUAL(READ_SYSTEM(pcyclehi), 7);
    SET_BITS(syscfg, COUNTING);
    EQUAL(READ_SYSTEM(pcyclehi), 8);
}

int main(void) {
    traps();
    errors();
    privileges();
    precision();
    misses();
    interrupts();
    registers();
    return 0;
}
