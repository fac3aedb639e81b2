// Four threads that contend for each kind of lock, sleep, and interrupt each other.
#include "tests/guests/standalone/probe.h"

RECORD(on_imprecise, 1);
RECORD(on_interrupt, 16);

enum { ROUNDS = 100, WAITING = 16 };

typedef enum Guard { GUARD_NONE, GUARD_K0, GUARD_TLB, GUARD_MUTEX } Guard;

static volatile uint32_t total, wakings[4];
static uint32_t mutex;

// Turns end inside the long gap between the load and the store.
static void count(void *argument) {
    Guard guard = (Guard)(uintptr_t)argument;
    for (int round = 0; round < ROUNDS; round++) {
        if (guard == GUARD_K0) __asm__ volatile("k0lock" : : : "memory");
        if (guard == GUARD_TLB) __asm__ volatile("tlblock" : : : "memory");
        while (guard == GUARD_MUTEX && __atomic_exchange_n(&mutex, 1, __ATOMIC_ACQUIRE)) __asm__ volatile("pause(#1)");
        EQUAL(READ_SYSTEM(syscfg) & (K0_LOCKED | TLB_LOCKED),
              (guard == GUARD_K0) * K0_LOCKED | (guard == GUARD_TLB) * TLB_LOCKED);
        uint32_t before = total;
        for (volatile int i = 0; i < 200; i++) continue;
        total = before + 1;
        if (guard == GUARD_K0) __asm__ volatile("k0unlock" : : : "memory");
        if (guard == GUARD_TLB) __asm__ volatile("tlbunlock" : : : "memory");
        if (guard == GUARD_MUTEX) __atomic_store_n(&mutex, 0, __ATOMIC_RELEASE);
    }
}

static uint32_t count_together(Guard guard) {
    total = 0;
    for (unsigned thread = 1; thread < 4; thread++) thread_start(thread, count, (void *)guard);
    count((void *)guard);
    for (unsigned thread = 1; thread < 4; thread++) thread_join(thread);
    return total;
}

static void sleep_thrice(void *unused) {
    (void)unused;
    SET_BITS(ssr, IE);
    for (int i = 0; i < 3; i++) SUPERVISOR(WAIT_R0, 0, 0), wakings[READ_SYSTEM(htid)]++;
}

static void await_sleepers(uint32_t threads) {
    while (thread_modes() != (1 | threads | threads << WAITING)) continue;
}

static void sleepers(void) {
    uint32_t mask;
    thread_start(3, sleep_thrice, NULL), thread_start(2, sleep_thrice, NULL);
    await_sleepers(0xc);
    SUPERVISOR(RESUME_R0, 1 << 3, 0);
    await_sleepers(0xc);
    EQUAL(wakings[2], 0), EQUAL(wakings[3], 1);

    SUPERVISOR(IASSIGNW_R0, 9 << 16 | 0x7, 0); // only thread 3 leaves it unmasked
    __asm__ volatile("%0 = iassignr(%1)" : "=r"(mask) : "r"(9 << 16));
    EQUAL(mask, 0x7);
    SUPERVISOR(SWI_R0, 1 << 9, 0);
    await_sleepers(0xc);
    EQUAL(seen[3].ssr & 0xff, 0xc9), EQUAL(seen[2].count, 0), EQUAL(wakings[3], 2);

    __asm__ volatile("p0 = %0; r0 = #0x55; .word 0x6480c000" : : "r"(2) : "p0", "r0"); // setimask(p0,r0)
    __asm__ volatile("%0 = getimask(%1)" : "=r"(mask) : "r"(2));
    EQUAL(mask, 0x55);
    SUPERVISOR(SWI_R0, 1 << 1, 0); // both accept it, and one takes it
    await_sleepers(0xc);
    EQUAL(seen[2].count, 1), EQUAL(seen[3].count, 1);

    SUPERVISOR(NMI_R0, 0xc, 0);
    await_sleepers(0x4);
    EQUAL(seen[2].ssr & 0xff, 0x43), EQUAL(seen[3].vector, 1), EQUAL(seen[0].count, 0);
}

int main(void) {
    CHECK(count_together(GUARD_NONE) < 4 * ROUNDS);
    for (int guard = GUARD_K0; guard <= GUARD_MUTEX; guard++) EQUAL(count_together(guard), 4 * ROUNDS);
    sleepers();
    return 0;
}
