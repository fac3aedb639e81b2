// Drivers for the QTimer's first frame and the L2VIC, for C and assembly. docs/devices.md describes the devices.
#pragma once

#include "examples/standalone/supervisor.h"

// Where devices_map puts them.
#define L2VIC 0xf0010000
#define TIMER_FRAME 0xf0021000

#define L2VIC_ENABLE_SET 0x200
#define TIMER_COUNT 0x00
#define TIMER_COMPARE 0x20
#define TIMER_VALUE 0x28
#define TIMER_CONTROL 0x2c

#if __HEXAGON_ARCH__ >= 65
#define L2VIC_INTERRUPT 2
#define TIMER_LINE 3
#else
#define L2VIC_INTERRUPT 31
#define TIMER_LINE 2
#endif

#ifndef __ASSEMBLER__
#include <stdint.h>

#define DEVICE_WORD(address) (*(volatile uint32_t *)(address))

enum { TIMER_HERTZ = 19200000, SSR_USER = 1 << 16, SSR_EXCEPTION = 1 << 17, SSR_INTERRUPTS = 1 << 18 };

// A handler cannot take a TLB miss, so the subsystem gets an entry that the runtime never replaces.
static inline void devices_map(void) {
    enum { ENTRY = 7, UNCACHED_256_KB = 0x74000008, VALID_AND_GLOBAL = 3 };
    uint32_t base = DEVICE_WORD((READ_SYSTEM(cfgbase) << 16) + 0x08) << 16;
    SUPERVISOR(TLBW_R1_0_R2,
               (uint64_t)VALID_AND_GLOBAL << 62 | (uint64_t)(L2VIC >> 12) << 32 | UNCACHED_256_KB | base >> 11, ENTRY);
}

// Delivery disables a line, so its handler calls this too.
static inline void line_enable(unsigned line) {
    DEVICE_WORD(L2VIC + L2VIC_ENABLE_SET + line / 32 * 4) = 1U << line % 32;
}

// Ends the service of a line, so that the next can be delivered.
static inline void interrupt_done(void) { SUPERVISOR(CIAD_R0, 1U << L2VIC_INTERRUPT, 0); }

// Makes a C function the handler of all interrupts. It runs on the stack of what it interrupts, and may use no vectors.
#define INTERRUPT_HANDLER(function)                                                                          \
    __asm__(".text\n.globl on_interrupt\n.p2align 2\non_interrupt: allocframe(#112)\n"                       \
            "memd(r29+#0) = r1:0; memd(r29+#8) = r3:2; memd(r29+#16) = r5:4; memd(r29+#24) = r7:6\n"         \
            "memd(r29+#32) = r9:8; memd(r29+#40) = r11:10; memd(r29+#48) = r13:12; memd(r29+#56) = r15:14\n" \
            "r1:0 = c1:0; r3:2 = c3:2; r5:4 = c7:6; r6 = p3:0; r7 = usr; memw(r29+#96) = r28\n"              \
            "memd(r29+#64) = r1:0; memd(r29+#72) = r3:2; memd(r29+#80) = r5:4; memd(r29+#88) = r7:6\n"       \
            "call " #function "\n"                                                                           \
            "r1:0 = memd(r29+#64); r3:2 = memd(r29+#72); r5:4 = memd(r29+#80); r7:6 = memd(r29+#88)\n"       \
            "c1:0 = r1:0; c3:2 = r3:2; c7:6 = r5:4; p3:0 = r6; usr = r7; r28 = memw(r29+#96)\n"              \
            "r1:0 = memd(r29+#0); r3:2 = memd(r29+#8); r5:4 = memd(r29+#16); r7:6 = memd(r29+#24)\n"         \
            "r9:8 = memd(r29+#32); r11:10 = memd(r29+#40); r13:12 = memd(r29+#48); r15:14 = memd(r29+#56)\n" \
            "deallocframe; rte")

static inline void timer_start(uint32_t ticks) {
    DEVICE_WORD(TIMER_FRAME + TIMER_VALUE) = ticks;
    DEVICE_WORD(TIMER_FRAME + TIMER_CONTROL) = 1;
    line_enable(TIMER_LINE);
}

// Counts from the time at which it last fired, so that a late handler causes no drift.
static inline void timer_repeat(uint32_t ticks) {
    *(volatile uint64_t *)(TIMER_FRAME + TIMER_COMPARE) += ticks;
    line_enable(TIMER_LINE);
}
#endif
