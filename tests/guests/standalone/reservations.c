// A locked store fails if another thread has written what was loaded, and only then.
#include "tests/guests/standalone/probe.h"

static _Alignas(8) volatile uint32_t words[4];
static void (*volatile deed)(void);

static void serve(void *unused) {
    for (;;) {
        if (deed) deed(), deed = 0;
        __asm__ volatile("pause(#0)");
    }
}

static void let_other_thread(void (*what)(void)) {
    for (deed = what; deed;) __asm__ volatile("pause(#0)");
}

static bool word_survives(void (*what)(void)) {
    uint32_t value, stored;
    __asm__ volatile("%0 = memw_locked(%1)" : "=r"(value) : "r"(words) : "memory");
    let_other_thread(what);
    __asm__ volatile("memw_locked(%1,p0) = %2; %0 = p0" : "=r"(stored) : "r"(words), "r"(value) : "p0", "memory");
    return stored;
}

static bool pair_survives(void (*what)(void)) {
    uint64_t value;
    uint32_t stored;
    __asm__ volatile("%0 = memd_locked(%1)" : "=r"(value) : "r"(words) : "memory");
    let_other_thread(what);
    __asm__ volatile("memd_locked(%1,p0) = %2; %0 = p0" : "=r"(stored) : "r"(words), "r"(value) : "p0", "memory");
    return stored;
}

static void store_often(volatile uint32_t *word) {
    for (int i = 0; i < 1000; i++) *word = *word;
}

static void read_it(void) { (void)words[0]; }
static void write_the_same(void) { store_often(&words[0]); }
static void write_its_last_byte(void) { ((volatile char *)words)[3] = 0; }
static void write_the_second(void) { store_often(&words[1]); }
static void write_the_third(void) { store_often(&words[2]); }
static void reserve_it(void) { __asm__ volatile("r0 = memw_locked(%0)" : : "r"(words) : "r0"); }
static void add_nothing(void) { __atomic_fetch_or(words, words[3], __ATOMIC_RELAXED); }

static void fail_to_store(void) {
    __asm__ volatile("r0 = memw_locked(%1); memw_locked(%0,p0) = r0" : : "r"(words), "r"(words + 2) : "r0", "p0");
}

int main(void) {
    thread_start(1, serve, NULL);
    for (int round = 0; round < 3; round++) {
        CHECK(word_survives(read_it) && word_survives(reserve_it) && word_survives(fail_to_store));
        CHECK(word_survives(write_the_second) && pair_survives(write_the_third));
        CHECK(!word_survives(write_the_same) && !word_survives(write_its_last_byte) && !word_survives(add_nothing));
        CHECK(!pair_survives(write_the_second));
    }
    return 0;
}
