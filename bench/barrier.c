// For bench/scaling.py: THREADS threads meet ten times at a barrier. Wakes of a few and of all take turns.
#ifndef THREADS
#define THREADS 2
#endif

enum { CALL_FUTEX = 98, FUTEX_WAIT = 0, FUTEX_WAKE = 1, CLONE_AS_THREAD = 0x10f00, ROUNDS = 10, STACK_WORDS = 32 };

static volatile int arrivals, round_number;
static long long stacks[THREADS][STACK_WORDS];

static void futex(volatile int *word, int operation, int value) {
    __asm__ volatile("r0 = %0\n r1 = %1\n r2 = %2\n r3 = #0\n r6 = #%3\n trap0(#1)"
                     :
                     : "r"(word), "r"(operation), "r"(value), "i"(CALL_FUTEX)
                     : "r0", "r1", "r2", "r3", "r6", "memory");
}

static void meet(void) {
    for (int round = 0; round < ROUNDS; round++) {
        if (__atomic_add_fetch(&arrivals, 1, __ATOMIC_SEQ_CST) == (round + 1) * THREADS) round_number++;
        while (round_number == round) futex(&round_number, FUTEX_WAIT, round);
        futex(&round_number, FUTEX_WAKE, round % 2 ? THREADS : 2);
    }
}

void work(void) {
    for (int i = 1; i < THREADS; i++)
        __asm__ volatile("r0 = ##%0\n r1 = %1\n r6 = #220\n trap0(#1)\n p0 = cmp.eq(r0,#0)\n if (!p0) jump 1f\n"
                         "callr %2\n r6 = #93\n trap0(#1)\n 1:"
                         :
                         : "i"(CLONE_AS_THREAD), "r"(stacks[i] + STACK_WORDS), "r"(meet)
                         : "r0", "r1", "r6", "p0", "memory");
    meet();
}
