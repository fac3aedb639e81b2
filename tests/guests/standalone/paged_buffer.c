// Copies its input to its output through a buffer whose pages are shuffled, and of which the TLB holds only two.
#include "tests/guests/standalone/probe.h"

enum { BUFFER = 0x40000000, PHYSICAL = 0x50000000, SHUFFLE = 0x5000, BYTES = 40000 };

// Maps the 4 KB at BADVA in entry 1 or 2, by turns. A miss only ever comes in a call that may change r0 to r7.
__asm__(".text\n.globl on_data_miss\n.p2align 2\n"
        "on_data_miss: r7:6 = combine(r1,r0); r5 = r2\n"
        "   r1 = badva; r1 = lsr(r1,#12)\n"
        "   r0 = ##0x10005; r0 = xor(r0,r1); r0 = add(##0xf7000001,asl(r0,#1))\n"
        "   r2 = ##0xc0000000; r1 = or(r1,r2)\n"
        "   r2 = sgp1; r2 = togglebit(r2,#0); sgp1 = r2; r2 = add(r2,#1)\n"
        "   .word 0x6c00c200\n"
        "   r1:0 = combine(r7,r6); r2 = r5\n"
        "   rte");

__attribute__((noinline)) static uint32_t move(uint32_t number, uint32_t file) {
    uint32_t block[] = {file, BUFFER + 100, BYTES};
    register uint32_t r0 __asm__("r0") = number, r1 __asm__("r1") = (uint32_t)block;
    __asm__ volatile("trap0(#0)" : "+r"(r0), "+r"(r1) : : "r5", "r6", "r7", "memory");
    return r0;
}

int main(void) {
    EQUAL(move(0x06, 0), 0);
    EQUAL(move(0x05, 1), 0);
    CLEAR_BITS(syscfg, MMU);
    write(2, (char *)(PHYSICAL ^ SHUFFLE) + 100, 10);
    return 0;
}
