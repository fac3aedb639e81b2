// The same code at both vector lengths, as SYSCFG.V2X changes under it and under another thread.
#include "tests/guests/standalone/probe.h"

static _Alignas(128) uint8_t bytes[256];
static volatile uint32_t length_elsewhere;

static unsigned count_bytes(uint8_t value) {
    unsigned count = 0;
    for (unsigned i = 0; i < sizeof bytes; i++) count += bytes[i] == value;
    return count;
}

__attribute__((noinline)) static unsigned length(void) {
    memset(bytes, 0, sizeof bytes);
    __asm__ volatile("v1 = vsplat(%0); vmem(%1+#0) = v1" : : "r"(0x07070707), "r"(bytes) : "v1", "memory");
    return count_bytes(7);
}

static void measure_when_resumed(void *unused) {
    (void)unused;
    SUPERVISOR(WAIT_R0, 0, 0);
    length_elsewhere = length();
}

int main(void) {
    for (int i = 0; i < 20; i++) {
        CLEAR_BITS(syscfg, V2X);
        EQUAL(length(), 64);
        SET_BITS(syscfg, V2X);
        EQUAL(length(), 128);
    }
    thread_start(1, measure_when_resumed, NULL);
    while (thread_modes() >> 17 == 0) continue;
    CLEAR_BITS(syscfg, V2X);
    SUPERVISOR(RESUME_R0, 1 << 1, 0);
    thread_join(1);
    EQUAL(length_elsewhere, 64);
    return 0;
}
