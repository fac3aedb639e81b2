// A run that depends on everything that history has to repeat: racing threads, the clock, random bytes, a timer's
// signals, input, output, mappings that come and go, and vectors.
#include "tests/guests/linux/linux.h"

_Alignas(VLEN) uint32_t state[1024];
static Thread threads[2];
static volatile int ticks;

static void stir(uint32_t seed, int rounds) {
    volatile uint32_t *words = state;
    for (int i = 0; i < rounds; i++) {
        seed = seed * 1664525 + words[seed >> 22] + ticks;
        words[i % 1024] += seed;
        if (i % 64 == 0) VEC(state) = Q6_Vw_vadd_VwVw(VEC(state), Q6_V_vsplat_R(seed));
    }
}

static void tick(int signal, SignalInfo *info, Context *context) { ticks++; }

static void work(Thread *self) {
    for (int round = 0; round < 6; round++) {
        uint32_t *page = (uint32_t *)map_pages(1, PROT_RW, MAP_PRIVATE);
        CHECK(page[1] == 0 && sys(GETRANDOM, page, 8) == 8);
        stir(page[0] + (uint32_t)now(), 30000);
        print_hex(state[round]);
        CHECK(sys(MUNMAP, page, PAGE) == 0);
        if (self) sleep_for(1);
    }
}

CASE(everything) {
    int32_t timer[4] = {0, 1000, 0, 1000};
    handle(SIGALRM, tick, SA_RESTART);
    CHECK(sys(SETITIMER, 0, timer) == 0 && sys(READ, 0, state, 4) == 4);
    for (int i = 0; i < 2; i++) start(&threads[i], work);
    work(NULL);
    for (int i = 0; i < 2; i++) join(&threads[i]);
}

void milestone(void);
__attribute__((noinline)) void milestone(void) { __asm__ volatile(""); }

CASE(forking) {
    int child = fork();
    milestone();
    if (!child) print("child\n"), exit(3);
    CHECK(wait_status(child) == 3 << 8);
}

CASE(executing) {
    char *again[] = {arguments[0], "reading", NULL};
    sys(EXECVE, arguments[0], again, environment);
}

CASE(reading) {
    milestone();
    exit(sys(READ, 0, state, 4));
}

CASE(sharing) {
    char *page = map_pages(1, PROT_RW, MAP_SHARED);
    *page = 1;
    milestone();
}

_Alignas(4096) volatile int round_number; // on a page of its own, which is cheap to watch
_Alignas(4096) int after_round_number;

// Rewrites 4 MB many times over.
CASE(churning) {
    enum { PAGES = 64 };
    char *area = map_pages(PAGES, PROT_RW, MAP_PRIVATE);
    for (int round = 0; round < 40; round++) {
        for (int at = 0; at < PAGES * PAGE; at += 4096) ((volatile char *)area)[at] = (char)round;
        round_number = round;
        stir(round, 50000);
        sleep_for(12);
    }
}
