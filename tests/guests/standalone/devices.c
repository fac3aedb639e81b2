// The timer, the interrupt controller and the configuration table. It is linked with small stacks.
#include "examples/standalone/devices.h"
#include "tests/guests/standalone/probe.h"

#define VIC(offset, line) DEVICE_WORD(L2VIC + (offset) + (line) / 32 * 4)
#define FRAME(number, offset) DEVICE_WORD(TIMER_FRAME + 0x1000 * (number) + (offset))
#define TIMER(offset) FRAME(-1, offset)
#define BIT(line) (1U << (line) % 32)

enum {
    ENABLE = 0x100,
    ENABLE_CLEAR = 0x180,
    TYPE = 0x280,
    STATUS = 0x380,
    CLEAR = 0x400,
    SOFT = 0x480,
    PENDING = 0x500
};
enum { GROUP = 0x600, FAST_PORT = 0xd81e0000, IS_LATER = __HEXAGON_ARCH__ >= 65 };

static volatile uint32_t taken, causes[8], lines[8], counts[8];

// It leaves the line disabled, and in service.
void note(void) {
    causes[taken % 8] = READ_SYSTEM(ssr) & 0xff;
    lines[taken % 8] = READ_SYSTEM(vid);
    counts[taken++ % 8] = FRAME(0, TIMER_COUNT);
}
INTERRUPT_HANDLER(note);

static void table(void) {
    uint32_t base = READ_SYSTEM(cfgbase) << 16;
    EQUAL(DEVICE_WORD(base + 0x08), 0xfc90), EQUAL(DEVICE_WORD(base + 0x28), 0xd81e);
    EQUAL(DEVICE_WORD(base + 0x48), __HEXAGON_ARCH__ >= 68 ? 0x3f : 0xf);
    EQUAL(DEVICE_WORD(base + 0x6c), __HEXAGON_ARCH__ >= 68 ? 7 : 128);
    EQUAL(SUPERVISOR(0x9200e100, (uint64_t)(0xfc921fd0 >> 11) << 32 | 0x7d0, 0), 0x20020000); // memw_phys
}

static void edges(void) {
    taken = 0;
    VIC(SOFT, 700) = BIT(700);
    EQUAL(VIC(PENDING, 700), 0); // it is a level
    VIC(TYPE, 700) = BIT(700), VIC(TYPE, 40) = BIT(40) | BIT(41);
    VIC(SOFT, 700) = BIT(700), VIC(SOFT, 40) = BIT(40) | BIT(41);
    EQUAL(VIC(PENDING, 40), BIT(40) | BIT(41)), EQUAL(taken, 0);
    line_enable(700);
    EQUAL(taken, 1), EQUAL(lines[0], 700), EQUAL(causes[0], 0xc0 + L2VIC_INTERRUPT), EQUAL(DEVICE_WORD(L2VIC), 700);
    EQUAL(VIC(STATUS, 700), BIT(700)), EQUAL(VIC(PENDING, 700), 0), EQUAL(VIC(ENABLE, 700), 0);
    VIC(ENABLE, 40) = BIT(40) | BIT(41);
    SUPERVISOR(CIAD_R0, ~BIT(L2VIC_INTERRUPT), 0);
    EQUAL(taken, 1);
    interrupt_done();
    EQUAL(taken, 2), EQUAL(lines[1], 40), EQUAL(VIC(STATUS, 700), 0);
    VIC(CLEAR, 40) = BIT(40);
    EQUAL(VIC(STATUS, 41), BIT(41)), EQUAL(taken, 2); // the core has had no ciad
    SUPERVISOR(CSWI_R0, ~0U, 0);
    interrupt_done();

    DEVICE_WORD(FAST_PORT) = 40, DEVICE_WORD(FAST_PORT) = 41, DEVICE_WORD(FAST_PORT) = 1 << 16 | 40;
    EQUAL(VIC(ENABLE, 40), BIT(41)), EQUAL(VIC(ENABLE_CLEAR, 40), 0);
    DEVICE_WORD(FAST_PORT) = 2 << 16 | 41;
    EQUAL(taken, 3), EQUAL(lines[2], 41);
    interrupt_done();
}

static void groups(void) {
    taken = 0;
    VIC(GROUP + 0x80, 41) = (8 + 3) << 4; // of lines 40 to 47
    DEVICE_WORD(FAST_PORT) = 41, DEVICE_WORD(FAST_PORT) = 2 << 16 | 41;
    EQUAL(causes[0], IS_LATER ? 0xc5 : 0xdf);
    if (IS_LATER)
        EQUAL(READ_SYSTEM(s22), 41 << 16), EQUAL(DEVICE_WORD(L2VIC + 12), 41), EQUAL(READ_SYSTEM(s20), 1 << 21);
    SUPERVISOR(CIAD_R0, ~0U, 0);
}

static void timer(void) {
    taken = 0;
    EQUAL(TIMER(0), 19200000), EQUAL(TIMER(8), 0x11), EQUAL(FRAME(1, 0x10), 19200000),
        EQUAL(FRAME(1, 0xfd0), 0x20020000);
    CHECK(FRAME(0, TIMER_COUNT) - READ_SYSTEM(s56) + 1 <= 2);
    FRAME(1, TIMER_COMPARE + 4) = ~0U;
    EQUAL(FRAME(1, TIMER_COMPARE + 4), 0xffffff);

    timer_start(1000); // while it runs
    uint32_t compare = FRAME(0, TIMER_COMPARE);
    CHECK(1000 - FRAME(0, TIMER_VALUE) <= 1), EQUAL(FRAME(0, TIMER_CONTROL), 1);
    while (!taken) continue;
    CHECK(counts[0] - compare <= 1), EQUAL(lines[0] & 0x3ff, TIMER_LINE), EQUAL(FRAME(0, TIMER_CONTROL), 5);
    line_enable(TIMER_LINE);
    EQUAL(VIC(PENDING, 0), 0);
    interrupt_done(); // it is still high
    EQUAL(taken, 2);
    interrupt_done();
    EQUAL(VIC(PENDING, 0), BIT(TIMER_LINE));
    FRAME(0, TIMER_CONTROL) = 3;
    EQUAL(VIC(PENDING, 0), 0), EQUAL(FRAME(0, TIMER_CONTROL), 7);

    *(volatile uint64_t *)&FRAME(1, TIMER_COMPARE) = 3600ULL * TIMER_HERTZ; // while it waits, for an hour
    FRAME(1, TIMER_CONTROL) = 1;
    line_enable(TIMER_LINE + 1);
    SUPERVISOR(WAIT_R0, 0, 0);
    EQUAL(taken, 3), EQUAL(lines[2] & 0x3ff, TIMER_LINE + 1), CHECK(counts[2] - (uint32_t)(3600ULL * TIMER_HERTZ) <= 1);
    EQUAL(FRAME(0, TIMER_COUNT + 4), 3600ULL * TIMER_HERTZ >> 32);
}

int main(void) {
    devices_map();
    SET_BITS(ssr, IE);
    table();
    edges();
    groups();
    timer();
    return 0;
}
