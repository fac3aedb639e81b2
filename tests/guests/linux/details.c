// Corners of calls, as Linux's manual pages have them.
#include "tests/guests/linux/linux.h"

enum { SETPGID = 154, FADVISE = 223, SIGTSTP = 20, PIPE_BYTES = 65536 };

static char bytes[1 << 20];

CASE(a_pipe_holds_all_that_it_says) {
    for (int size = 64; size <= 16384; size *= 16) {
        int ends[2];
        CHECK(sys(PIPE2, ends, 0) == 0);
        for (int done = 0; done < PIPE_BYTES; done += size) CHECK(write(ends[1], bytes, size) == size);
        CHECK(sys(FCNTL, ends[1], 4, O_NONBLOCK) == 0 && write(ends[1], bytes, 1) == -EAGAIN);
    }
}

CASE(sendfile_copies_all) {
    int from = create("a", bytes, sizeof bytes), to = create("b", "", 0);
    int64_t offset = 5;
    CHECK(sys(SENDFILE, to, from, &offset, 1 << 30) == sizeof bytes - 5 && offset == sizeof bytes);
}

CASE(select_sees_high_descriptors) {
    uint32_t set[32 + 1] = {[1000 / 32] = 1 << 1000 % 32}, limit[2];
    CHECK(sys(DUP3, create("a", "", 0), 1000, 0) == 1000 && sys(PSELECT, 1 << 20, set) == 1);
    if (sys(GETRLIMIT, 7, limit) == 0 && limit[0] <= 1030) return;
    set[32] = 1 << 6;
    CHECK(sys(DUP3, 1000, 1030, 0) == 1030 && sys(PSELECT, 1031, set) == 2 && set[32] == 1 << 6);
}

CASE(a_transfer_goes_as_far_as_the_memory) {
    char *pages = map_pages(2, PROT_RW, MAP_PRIVATE);
    int file = create("a", "0123456789", 10);
    CHECK(sys(MUNMAP, pages + PAGE, PAGE) == 0 && sys(PREAD, file, pages, 2 * PAGE, 0, 0, 0) == 10);
    CHECK(write(file, pages + PAGE - 3, 10) == 3 && write(file, pages + PAGE, 10) == -EFAULT);
}

static void nothing(int signal, SignalInfo *info, Context *context) {}

CASE(a_fifo_waits_for_its_writer) {
    CHECK(sys(MKNODAT, HERE, "fifo", 010600) == 0);
    handle(SIGALRM, nothing, 0);
    alarm_after(5);
    CHECK(sys(OPENAT, HERE, "fifo", O_RDONLY) == -EINTR);
    int child = fork();
    if (!child) sleep_for(20), exit(write(sys(OPENAT, HERE, "fifo", O_WRONLY), "x", 1));
    CHECK(sys(OPENAT, HERE, "fifo", O_RDONLY) == 3 && sys(UNLINKAT, HERE, "fifo") == 0);
    CHECK(sys(READ, 3, bytes, 9) == 1 && wait_status(child) == 1 << 8);
}

CASE(stopping_signals) {
    int child = fork(), status;
    if (!child) sys(SETPGID, 0, 0), raise(SIGTSTP), exit(0);
    CHECK(sys(WAIT4, child, &status, 2) == child && status == (SIGTSTP << 8 | 0x7f));
    CHECK(sys(KILL, child, SIGCONT) == 0 && wait_status(child) == 0);
    uint64_t pending;
    mask(SIG_BLOCK, SIGTSTP), mask(SIG_BLOCK, SIGCONT);
    raise(SIGTSTP), raise(SIGCONT);
    CHECK(sys(SIGPENDING, &pending, 8) == 0 && pending == 1 << (SIGCONT - 1));
    raise(SIGTSTP);
    CHECK(sys(SIGPENDING, &pending, 8) == 0 && pending == 1 << (SIGTSTP - 1));
}

CASE(advice_and_owners) {
    int ends[2];
    CHECK(sys(PIPE2, ends, 0) == 0 && sys(FADVISE, 99) == -EBADF && sys(FADVISE, create("a", "", 0), 99) == -EINVAL);
    CHECK(sys(FCNTL, ends[0], 8, sys(GETPID)) == 0 && sys(FCNTL, ends[0], 9) == sys(GETPID));
}

CASE(moving_pages_without_unmapping) {
    char *old = map_pages(1, PROT_RW, MAP_PRIVATE);
    *old = 7;
    CHECK(sys(MREMAP, old, PAGE, 2 * PAGE, 5) == -EINVAL);
    char *new = (char *)sys(MREMAP, old, PAGE, PAGE, 5);
    CHECK(new != old && *new == 7 && *old == 0);
}

static void spin(Thread *unused) {
    for (;;) __asm__ volatile("");
}

CASE(sleeping_on_the_processors_clock) {
    Thread thread;
    int64_t before[2], after[2];
    start(&thread, spin);
    CHECK(!sys(CLOCK_GETTIME, 2, before) && !sys(CLOCK_NANOSLEEP, 2, 0, ((int32_t[]){0, MILLISECOND})));
    CHECK(!sys(CLOCK_GETTIME, 2, after) && (after[0] - before[0]) * 1000000000 + after[1] - before[1] >= MILLISECOND);
}

CASE(a_script_with_a_hexagon_interpreter) {
    static const char line[] = "#! /proc/self/exe\ta_script_with_a_hexagon_interpreter \nrest";
    if (arguments[2]) exit(!equal(arguments[2], "script") || !equal(arguments[3], "word") || arguments[4]);
    int file = create("script", line, sizeof line);
    CHECK(sys(FCHMOD, file, 0755) == 0 && sys(CLOSE, file) == 0);
    exit(sys(EXECVE, "script", ((char *[]){"lost", "word", 0}), 0));
}

CASE(a_data_limit_of_zero_binds_only_the_break) {
    long end = sys(BRK, 0);
    uint32_t none[2] = {0, -1};
    CHECK(sys(SETRLIMIT, 2, none) == 0 && sys(BRK, end + PAGE) == end && map_pages(1, PROT_RW, MAP_PRIVATE));
}
