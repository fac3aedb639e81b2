// The calls of Arm's semihosting specification.
#include "tests/guests/standalone/probe.h"

#define CALL(number, ...) (uint32_t)semihost(number, (uintptr_t)(uintptr_t[]){__VA_ARGS__}, 0)
#define OPEN(name, mode) CALL(0x01, (uintptr_t)name, mode, sizeof name - 1)

int main(int argc, char **argv) {
    static char text[1024];
    static uintptr_t block[2] = {(uintptr_t)text, sizeof text};
    semihost(0x15, (uintptr_t)block, 0);
    CHECK(text[block[1] - 1] && !text[block[1]]);
    CHECK(CALL(0x08, -1) && !CALL(0x08, 3));

    EQUAL(CALL(0x06, OPEN(":tt", 0), (uintptr_t)text, 2), 0);
    EQUAL(CALL(0x05, OPEN(":tt", 4), (uintptr_t)text, 1), 0);
    EQUAL(CALL(0x05, OPEN(":tt", 8), (uintptr_t)text + 1, 1), 0);
    uint32_t features = OPEN(":semihosting-features", 0);
    CHECK(CALL(0x0c, features) == 5 && CALL(0x06, features, (uintptr_t)text, 8) == 3 && text[3] == 'B' && text[4] == 3);

    static uint64_t ticks[2];
    semihost(0x30, (uintptr_t)&ticks[0], 0);
    __asm__ volatile("loop0(1f,%0)\n 1: { nop }:endloop0" : : "r"(100000) : "lc0", "sa0");
    semihost(0x30, (uintptr_t)&ticks[1], 0);
    EQUAL((uint32_t)semihost(0x31, 0, 0), 19200000);
    CHECK(ticks[1] - ticks[0] - 1920 <= 1);
    return CALL(0x20, argc > 1 ? 0x20023 : 0x20026, 42);
}
