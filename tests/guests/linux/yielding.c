// Three threads each pass one label seven times. Its packet is a system call that gives the turn to the next thread.
#include "tests/guests/linux/linux.h"

static Thread threads[3];

__attribute__((naked, noinline)) static void yielding(void) { __asm__("trap0(#1)\n jumpr r31"); }

static void take_turns(Thread *self) {
    for (int i = 0; i < 7; i++) __asm__ volatile("r6 = %0\n callr %1" ::"r"(YIELD), "r"(yielding) : "r0", "r6", "r31");
}

CASE(in_turn) {
    for (int i = 0; i < 3; i++) start(&threads[i], take_turns);
    for (int i = 0; i < 3; i++) join(&threads[i]);
}
