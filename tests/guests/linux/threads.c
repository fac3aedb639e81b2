#include "tests/guests/linux/linux.h"

static Thread threads[4];
static volatile int word, other_word, count;
static int ends[2];

static void check_identity(Thread *self) {
    uint32_t pointer;
    __asm__("%0 = ugp" : "=r"(pointer));
    CHECK(pointer == (uint32_t)self && sys(GETTID) == self->id && sys(GETTID) != sys(GETPID));
    count++;
}

CASE(identity) {
    CHECK(sys(GETTID) == sys(GETPID));
    for (int i = 0; i < 4; i++) start(&threads[i], check_identity), join(&threads[i]);
    CHECK(count == 4);
}

static void add_many(Thread *self) { add_slowly(&count, 5000); }

CASE(locked_accesses) {
    for (int i = 0; i < 4; i++) start(&threads[i], add_many);
    for (int i = 0; i < 4; i++) join(&threads[i]);
    CHECK(count == 20000);
}

static void set_word(Thread *self) { word = 1; }

CASE(spinning_thread_loses_its_turn) {
    start(threads, set_word);
    while (!word) continue;
}

static void wait_on_word(Thread *self) {
    CHECK(sys(FUTEX, &word, FUTEX_WAIT, 0) == 0);
    __atomic_fetch_add(&count, 1, __ATOMIC_SEQ_CST);
}

CASE(futex_wake_and_requeue) {
    for (int i = 0; i < 3; i++) start(&threads[i], wait_on_word);
    CHECK(sys(FUTEX, &word, FUTEX_CMP_REQUEUE, 0, 3, &other_word, 1) == -EAGAIN);
    for (int moved = 0; moved < 3; sys(YIELD)) moved += sys(FUTEX, &word, FUTEX_CMP_REQUEUE, 0, 3, &other_word, 0);
    CHECK(sys(FUTEX, &word, FUTEX_WAKE, 3) == 0 && sys(FUTEX, &other_word, FUTEX_WAKE, 1) == 1);
    while (count < 1) continue;
    CHECK(sys(FUTEX, &other_word, FUTEX_WAKE, 5) == 2);
    for (int i = 0; i < 3; i++) join(&threads[i]);
}

CASE(futex_timeouts) {
    int32_t brief[2] = {0, 3 * MILLISECOND}, past[2] = {0, 1};
    int64_t before = now();
    CHECK(sys(FUTEX, &word, FUTEX_WAIT, 1) == -EAGAIN);
    CHECK(sys(FUTEX, &word, FUTEX_WAIT, 0, brief) == -ETIMEDOUT && now() - before >= 3 * MILLISECOND);
    CHECK(sys(FUTEX, &word, 9 | 256, 0, past, 0, -1) == -ETIMEDOUT);
}

static void take_lock(Thread *self) {
    CHECK(sys(FUTEX, &word, 8) == -EAGAIN);
    count = 1;
    CHECK(sys(FUTEX, &word, 6) == 0 && (word & 0x3fffffff) == self->id && count == 2 && sys(FUTEX, &word, 7) == 0);
}

CASE(futex_as_a_lock) {
    CHECK(sys(FUTEX, &word, 6) == 0 && word == sys(GETTID));
    start(threads, take_lock);
    while (count == 0) continue;
    count = 2;
    CHECK(sys(FUTEX, &word, 7) == 0);
    join(threads);
    CHECK(word == 0 && sys(FUTEX, &word, 7) == -EPERM);
}

enum { STREAM_BYTES = 5 * PAGE };

static void drain(Thread *self) {
    char buffer[1000];
    for (long size; (size = sys(READ, ends[0], buffer, sizeof buffer)) > 0; count += size)
        CHECK(buffer[0] == (char)count && buffer[size - 1] == (char)(count + size - 1));
}

CASE(full_and_empty_pipes_stop_one_thread_only) {
    char *bytes = map_pages(STREAM_BYTES / PAGE, PROT_RW, MAP_PRIVATE);
    for (int i = 0; i < STREAM_BYTES; i++) bytes[i] = (char)i;
    CHECK(sys(PIPE2, ends) == 0);
    start(threads, drain);
    sleep_for(1);
    CHECK(write(ends[1], bytes, STREAM_BYTES) == STREAM_BYTES && sys(CLOSE, ends[1]) == 0);
    join(threads);
    CHECK(count == STREAM_BYTES);
}

static void write_to_fifo(Thread *self) { CHECK(write(sys(OPENAT, HERE, "fifo", O_WRONLY), "x", 1) == 1); }

CASE(both_ends_of_a_fifo) {
    char byte;
    CHECK(sys(MKNODAT, HERE, "fifo", 010600) == 0);
    start(threads, write_to_fifo);
    sleep_for(2);
    CHECK(sys(READ, sys(OPENAT, HERE, "fifo"), &byte, 1) == 1 && byte == 'x');
}

static void lock_file(Thread *self) { CHECK(sys(FLOCK, sys(OPENAT, HERE, "a"), 2) == 0 && word == 1); }

CASE(waiting_for_a_file_lock) {
    int file = create("a", "", 0);
    CHECK(sys(FLOCK, file, 2) == 0);
    start(threads, lock_file);
    sleep_for(3);
    word = 1;
    CHECK(sys(CLOSE, file) == 0);
    join(threads);
}

static void sleep_then_set(Thread *self) {
    sleep_for(2);
    word = 1;
}

CASE(sleeper_wakes_while_another_spins) {
    start(threads, sleep_then_set);
    while (!word) continue;
}

static void end_process(Thread *self) {
    sleep_for(1);
    exit(0);
}

CASE(thread_outlives_the_first) {
    start(threads, end_process);
    sys(EXIT, 1);
}

static void note_thread(int signal, SignalInfo *info, Context *context) { word = sys(GETTID); }

static void await_signal(Thread *self) {
    mask(SIG_UNBLOCK, SIGUSR1);
    while (!word) sleep_for(1);
    CHECK(word == self->id);
}

CASE(signal_goes_to_a_thread_that_takes_it) {
    handle(SIGUSR1, note_thread, 0);
    mask(SIG_BLOCK, SIGUSR1);
    start(threads, await_signal);
    CHECK(sys(KILL, sys(GETPID), SIGUSR1) == 0);
    join(threads);
    CHECK(sys(TGKILL, sys(GETPID), 0x3fffffff, SIGUSR1) == -ESRCH);
}
