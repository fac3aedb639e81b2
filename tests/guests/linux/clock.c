// UTIMER, UPCYCLE and the times at which timers fire. It needs V62.
#include "tests/guests/linux/linux.h"

enum { TICKS_PER_MILLISECOND = 19200 };

#define READ_PAIR(word)                                                              \
    ({                                                                               \
        uint64_t value;                                                              \
        __asm__ volatile(".word " #word "\n%0 = r1:0" : "=r"(value) : : "r0", "r1"); \
        value;                                                                       \
    })

static uint64_t utimer(void) { return READ_PAIR(0x681ec000); }
static uint64_t upcycle(void) { return READ_PAIR(0x680ec000); }

static volatile uint64_t latest_ticks, latest_cycles;
static volatile bool over;

static void take_turns(Thread *unused) {
    for (int i = 0; i < 20; i++) {
        CHECK(utimer() >= latest_ticks && upcycle() > latest_cycles);
        for (volatile int j = 0; j < 1000; j++) continue;
        latest_ticks = utimer(), latest_cycles = upcycle();
        sys(YIELD);
    }
}

CASE(counters_never_fall) {
    Thread thread;
    start(&thread, take_turns);
    take_turns(0);
    join(&thread);
}

static void time_a_sleep(void) {
    int64_t began = now();
    uint64_t first = utimer();
    sleep_for(20);
    uint64_t ticks = utimer() - first;
    CHECK(ticks >= 20 * TICKS_PER_MILLISECOND && ticks * MILLISECOND <= (now() - began + 1000) * TICKS_PER_MILLISECOND);
}

static void spin(Thread *unused) {
    while (!over) continue;
}

CASE(timer_runs_in_a_sleep) { time_a_sleep(); }

CASE(timer_runs_in_a_busy_sleep) {
    Thread thread;
    start(&thread, spin);
    time_a_sleep();
}

static void note_alarm(int signal, SignalInfo *info, Context *context) { over = true; }

CASE(a_timer_ends_the_turn) {
    int32_t timer[4] = {0, 0, 0, 300};
    handle(SIGALRM, note_alarm, 0);
    int64_t began = now();
    CHECK(sys(SETITIMER, 0, timer) == 0);
    spin(0);
    int64_t taken = now() - began;
    CHECK(taken >= 300000 && taken < 301000);
}
