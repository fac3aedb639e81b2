// The system of V68: its registers, scheduler, PMU, single steps and guests. It is linked with small stacks.
#include "tests/guests/standalone/probe.h"

RECORD(on_imprecise, 1);
RECORD(on_error, 2);
RECORD(on_fetch_miss, 4);
RECORD(on_data_miss, 6);
RECORD(on_trap0, 8);
RECORD(on_trap1, 9);
RECORD(on_single_step, 12);
RECORD(on_interrupt, 16);

enum { FAR = 0x40000000, CE = 1 << 23, PE = 1 << 24, SS = 1 << 30, PMU_ON = 1 << 9 };
enum { GUEST_IE = 1 << 24, GUEST_TRAPS = 1 << 25, GUEST_ERRORS = 1 << 26, GUEST_RETURNS = 1 << 27, VV1 = 1 << 29 };

#define WRITABLE(name)                      \
    ({                                      \
        WRITE_SYSTEM(name, ~0U);            \
        uint32_t ones_ = READ_SYSTEM(name); \
        WRITE_SYSTEM(name, 0);              \
        ones_ ^ READ_SYSTEM(name);          \
    })

static void registers(void) {
    EQUAL(WRITABLE(stid), 0x00ff00ff), EQUAL(WRITABLE(s11), 0xffffff00), EQUAL(WRITABLE(vid), 0x03ff03ff);
    EQUAL(WRITABLE(s23), 0x1ff), EQUAL(WRITABLE(s25), 0x11f);
    SUPERVISOR(SWI_R0, 1 << 3, 0), SUPERVISOR(SIAD_R0, 1 << 2, 0);
    __asm__ volatile(".word 0x6700c014"); // s20 = r0
    EQUAL(READ_SYSTEM(s20), 1 << 18 | 1 << 3), EQUAL(READ_SYSTEM(s22), 0);
    SUPERVISOR(CSWI_R0, ~0U, 0), SUPERVISOR(CIAD_R0, ~0U, 0);
    CHECK(READ_SYSTEM(upcyclelo));
    CLEAR_BITS(ssr, CE);
    EQUAL(READ_SYSTEM(upcyclelo), 0), EQUAL(READ_SYSTEM(gpcyclelo), 0);
}

static void addresses(void) {
    ATTEMPT(0, "{ r1 = memw(r0+#4); memw(r29+#-4) = r0 }", FAR);
    EQUAL(READ_SYSTEM(badva1), FAR + 4), EQUAL(READ_SYSTEM(badva0), 0xbadabada), EQUAL(seen[0].badva, FAR + 4);
    ATTEMPT(0, "{ memw(r0+#0x400) = r0; memw(r29+#-4) = r0 }", FAR);
    EQUAL(READ_SYSTEM(badva0), FAR + 0x400), EQUAL(READ_SYSTEM(badva1), 0xbadabada), EQUAL(seen[0].badva, FAR + 0x400);
    ATTEMPT(0, "m0 = r0; r1 = ##0x100000; memcpy(r1,r1,m0)", 0);
    SAW(2, 0x26);
}

static void scheduler(void) {
    uint32_t count = seen[0].count;
    SET_BITS(ssr, IE);
    WRITE_SYSTEM(stid, 20 << 16), WRITE_SYSTEM(s23, 20), WRITE_SYSTEM(s25, 0x100 | 6);
    EQUAL(seen[0].count, count);
    WRITE_SYSTEM(s23, 19);
    SAW(16, 0xc6), EQUAL(READ_SYSTEM(s23), 0x1ff);
    WRITE_SYSTEM(s25, 0);
}

static void counters(void) {
    WRITE_SYSTEM(pmuevtcfg, 0x110d0c03), WRITE_SYSTEM(pmucfg, 1 << 6); // all packets, two threads', and those of HVX
    WRITE_SYSTEM(pmucnt0, 1000);
    uint32_t off = READ_SYSTEM(syscfg);
    __asm__ volatile("syscfg = %0; loop0(1f,#500)\n1: { nop }:endloop0\n{ v0 = v1; v2 = v3 }\nv0 = v1; syscfg = %1"
                     :
                     : "r"(off | PMU_ON), "r"(off)
                     : "lc0", "sa0");
    EQUAL(READ_SYSTEM(pmucnt0), 1504), EQUAL(READ_SYSTEM(pmucnt1), 504), EQUAL(READ_SYSTEM(pmucnt2), 0);
    EQUAL(READ_SYSTEM(pmucnt3), 2), EQUAL(READ_SYSTEM(gpmucnt1), 0);
    EQUAL(ATTEMPT(UM | PE, ".word 0x6a15c000", 0), 504); // r0 = c21
}

static void single_steps(void) {
    ATTEMPT(SS, "nop", 0);
    SAW_NOTHING();
    EQUAL(ATTEMPT(UM, "r0 = #1\n r0 = #2", 0), 1);
    SAW(12, 0x80), EQUAL(seen[0].elr, seen[0].packet + 4);
    CLEAR_BITS(ssr, SS);
}

// Each of the guest's handlers notes its slot and GSR. That of trap0 returns, and the others leave for the monitor.
volatile uint32_t guest_slot, guest_status;
extern const char guest_table[];
__asm__(".text\n.p2align 8\nguest_table:\n"
        "nop; nop; jump 2f; nop; nop; nop; nop; nop; jump 8f; nop; nop; nop; nop; nop; nop; nop\n"
        "r1 = #16; jump 1f\n"
        "2: r1 = #2\n"
        "1: memw(##guest_slot) = r1; r1 = gsr; memw(##guest_status) = r1; trap1(#40)\n"
        "8: r1 = gsr; memw(##guest_status) = r1; trap1(r0,#6); trap1(#1)");

static void guests(void) {
    WRITE_SYSTEM(s11, guest_table), WRITE_SYSTEM(gosp, 77);
    ATTEMPT(UM | GM, "trap1(#1)", 0);
    SAW(9, 1);
    WRITE_SYSTEM(ccr, GUEST_RETURNS);
    EQUAL(ATTEMPT(UM | GM, "trap1(r0,#3); r2 = #0; trap1(r2,#4); r0 += asl(r2,#4)", 1), 0x10);
    SAW_NOTHING(), CHECK(READ_SYSTEM(ccr) & GUEST_IE);

    SET_BITS(ccr, GUEST_TRAPS | GUEST_ERRORS);
    EQUAL(ATTEMPT(UM, "trap0(#5)\n trap1(#1)", 55), 77); // back in user mode, that is no virtual instruction
    SAW(9, 1), EQUAL(seen[0].ssr & (UM | GM), UM), EQUAL(guest_status, 0xc0000005), EQUAL(READ_SYSTEM(gosp), 55);
    ATTEMPT(UM | GM, "r0 = memw(r0+#0)", 3);
    SAW(9, 40), EQUAL(guest_slot, 2), EQUAL(guest_status, 0x40000020);
    EQUAL(READ_SYSTEM(gbadva), 3), EQUAL(READ_SYSTEM(gelr), seen[0].packet);

    WRITE_SYSTEM(ccr, VV1 | GUEST_IE), WRITE_SYSTEM(vid, 0x42 << 16);
    SUPERVISOR(SWI_R0, 1 << 3, 0);
    EQUAL(READ_SYSTEM(s20) & 0xffff, 1 << 3); // the monitor does not take it
    ATTEMPT(UM, "nop", 0);
    EQUAL(guest_slot, 16), EQUAL(guest_status, 0xc0000042), EQUAL(READ_SYSTEM(ccr), VV1);
}

int main(void) {
    registers();
    addresses();
    scheduler();
    counters();
    single_steps();
    guests();
    return 0;
}
