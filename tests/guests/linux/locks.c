// Locks between processes.
#include "tests/guests/linux/linux.h"

enum { SET_ROBUST_LIST = 99, EDEADLK = 35, OWNER_DIED = 1 << 30, WAITERS = 1u << 31 };

static int lock_byte(int file, int byte, short type) { return sys(FCNTL, file, 14, ((int64_t[]){type, byte, 1, 0})); }

// Each process holds its own byte, and then wants the next one's.
static int count_deadlocks(int processes, bool closed) {
    volatile int *ready = (int *)map_pages(1, PROT_RW, MAP_SHARED);
    int file = sys(OPENAT, HERE, "a", O_RDWR | O_CREAT, 0600), failures = 0, status;
    for (int i = 0; i < processes; i++) {
        if (fork()) continue;
        CHECK(lock_byte(file, i, 1) == 0);
        for (add_slowly(ready, 1); *ready < processes;) sleep_for(1);
        if (!closed && i == processes - 1) sleep_for(30), exit(0);
        exit(-lock_byte(file, i + 1 < processes ? i + 1 : 0, 1));
    }
    while (sys(WAIT4, -1, &status) > 0) {
        CHECK(status == 0 || status == EDEADLK << 8);
        failures += status != 0;
    }
    return failures;
}

CASE(one_wait_of_a_cycle_fails) { CHECK(count_deadlocks(2, true) == 1 && count_deadlocks(4, true) == 1); }
CASE(a_chain_is_no_deadlock) { CHECK(count_deadlocks(3, false) == 0); }

typedef struct Robust {
    void *next;
    volatile uint32_t word;
} Robust;

static Robust *robust;

static void take_robust(Thread *unused) {
    static uint32_t head[3];
    head[0] = (uint32_t)robust, head[1] = 4, robust->next = head;
    CHECK(sys(SET_ROBUST_LIST, head, sizeof head) == 0);
    robust->word = sys(GETTID) | WAITERS;
}

static void await_death(void) {
    for (uint32_t word; !((word = robust->word) & OWNER_DIED);) sys(FUTEX, &robust->word, FUTEX_WAIT, word);
    CHECK(robust->word == (OWNER_DIED | WAITERS));
}

CASE(a_thread_ends_with_a_robust_lock) {
    Thread thread;
    robust = (Robust *)map_pages(1, PROT_RW, MAP_PRIVATE);
    start(&thread, take_robust);
    await_death();
}

CASE(a_process_ends_with_a_robust_lock) {
    robust = (Robust *)map_pages(1, PROT_RW, MAP_SHARED);
    for (int ending = 0; ending < 4; ending++) {
        robust->word = 0;
        int child = fork();
        if (!child) {
            take_robust(0);
            if (ending == 0) exit(0);
            if (ending == 1) sys(EXECVE, "/proc/self/exe", ((char *[]){"", "a_chain_is_no_deadlock", 0}), 0);
            for (;;) sleep_for(100);
        }
        while (!robust->word) sleep_for(1);
        if (ending > 1) sys(KILL, child, ending == 2 ? SIGTERM : SIGKILL);
        await_death();
        wait_status(child);
    }
}

static void spin(Thread *unused) {
    for (;;) __asm__ volatile("");
}

CASE(a_reservation_outlasts_idle_turns) {
    Thread thread;
    int *word = (int *)map_pages(1, PROT_RW, MAP_SHARED), child = fork(), stored;
    if (!child) exit(0);
    wait_status(child);
    sleep_for(1);
    start(&thread, spin);
    __asm__ volatile("%0 = memw_locked(%1)\n loop0(1f,%2)\n 1: { nop }:endloop0\n memw_locked(%1,p0) = %0\n %0 = p0"
                     : "=&r"(stored)
                     : "r"(word), "r"(250000)
                     : "p0", "lc0", "sa0", "memory");
    CHECK(stored);
}
