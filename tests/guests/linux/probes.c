// Small deeds whose outcome a test judges from outside: about the sandbox, the simulator's own files, limits and waits.
#include "tests/guests/linux/linux.h"

enum {
    MEGABYTE = 1 << 20,
    SETSID = 157,
    SETUID = 146,
    GETUID = 174,
    FCHOWN = 55,
    SIGXCPU = 24,
    SIGXFSZ = 25,
    EFBIG = 27
};

static void print_result(long result) { print_hex(result < 0 ? -result : 0); }

static _Noreturn void wait_for_ever(void) {
    for (;;) sys(PPOLL, 0, 0, 0, 0, 0);
}

// These print an errno, or 0, for each further argument.
CASE(open_each) {
    for (char **path = arguments + 2; *path; path++) print_result(sys(OPENAT, HERE, *path, O_RDONLY | O_NONBLOCK));
}

CASE(write_each) {
    for (char **path = arguments + 2; *path; path++) print_result(sys(OPENAT, HERE, *path, O_WRONLY));
}

CASE(open_each_in_child) {
    CHECK(sys(CHDIR, "/proc/self") == 0);
    int child = fork();
    child ? (void)wait_status(child) : open_each();
}

CASE(show_each) {
    char text[256];
    for (char **path = arguments + 2; *path; path++) {
        long size = sys(READ, sys(OPENAT, HERE, *path, O_RDONLY), text, sizeof text);
        CHECK(size >= 0 && write(1, text, size) == size);
    }
}

CASE(name_of_descriptor) {
    char text[256];
    CHECK(sys(DUP3, sys(OPENAT, HERE, arguments[2], O_RDONLY), 20, 0) == 20);
    write(1, text, sys(READLINKAT, HERE, "/proc/self/fd/20", text, sizeof text));
}

CASE(show_directory) {
    char text[256];
    CHECK(sys(CHDIR, arguments[2]) == 0);
    write(1, text, sys(GETCWD, text, sizeof text) - 1);
}

CASE(make_link) {
    sys(UNLINKAT, HERE, arguments[3], 0);
    CHECK(sys(SYMLINKAT, arguments[2], HERE, arguments[3]) == 0);
}

CASE(execute) { exit(-sys(EXECVE, arguments[2], arguments + 2, 0)); }
CASE(execute_in_child) { fork() ? (void)sys(WAIT4, -1, 0) : execute(); }
CASE(execute_and_leave) { fork() ? (void)0 : execute(); }

CASE(use_own_ids) {
    enum { SETPRIORITY = 140, GETPRIORITY = 141, GETPGID = 155 };
    mask(SIG_BLOCK, SIGUSR1);
    CHECK(sys(SETPRIORITY, 0, sys(GETPID), 19) == 0 && sys(GETPRIORITY, 0, 0) == 1);
    CHECK(sys(KILL, -sys(GETPGID, 0), SIGUSR1) == 0 &&
          sys(SIGTIMEDWAIT, &(uint64_t){1 << (SIGUSR1 - 1)}, 0, 0, 8) == SIGUSR1);
    CHECK(sys(SETPRIORITY, 1, sys(GETPID), 19) == -ESRCH && sys(KILL, -sys(GETPPID), SIGUSR1) == -ESRCH);
    show_each();
}

CASE(write_mapping_and_wait) {
    char *bytes = (char *)sys(MMAP, 0, 2 * PAGE, PROT_RW, MAP_SHARED, create("mapped", "a", 1), 0);
    *bytes = 'b';
    CHECK(!arguments[2] || (*arguments[2] == 'm' ? sys(MSYNC, bytes, 2 * PAGE, 4) : sys(81)) == 0);
    print("ready\n");
    wait_for_ever();
}

CASE(make_null_device) { print_result(sys(MKNODAT, HERE, "null", 020666, 0x103)); }
CASE(give_file_away) { print_result(sys(FCHOWN, create("gift", "", 0), sys(GETUID) + 1, -1)); }
CASE(change_user) { print_result(sys(SETUID, sys(GETUID))), print_result(sys(SETUID, sys(GETUID) + 1)); }

CASE(use_terminal) {
    enum { TCGETS = 0x5401, TCSETS = 0x5402, TIOCSTI = 0x5412, TIOCSWINSZ = 0x5414 };
    char settings[36];
    print_result(sys(IOCTL, 0, TCGETS, settings)), print_result(sys(IOCTL, 0, TCSETS, settings));
    print_result(sys(IOCTL, 0, TIOCSWINSZ, settings)), print_result(sys(IOCTL, 0, TIOCSTI, "x"));
}

CASE(signal_own_group) {
    mask(SIG_BLOCK, SIGUSR1);
    int child = fork();
    if (!child) exit(sys(SIGTIMEDWAIT, &(uint64_t){1 << (SIGUSR1 - 1)}, 0, 0, 8));
    CHECK(sys(KILL, 0, SIGUSR1) == 0 && wait_status(child) == SIGUSR1 << 8 && sys(KILL, child, 0) == -ESRCH);
}

// They hold standard output open for as long as they live.
CASE(leave_children) {
    int ends[2];
    CHECK(sys(PIPE2, ends, 0) == 0);
    if (!fork()) {
        sys(SETSID);
        if (fork()) exit(0);
        write(ends[1], "", 1);
        wait_for_ever();
    }
    int stopped = fork();
    if (!stopped) wait_for_ever();
    CHECK(sys(KILL, stopped, SIGSTOP) == 0 && sys(READ, ends[0], ends, 1) == 1);
    print("ready\n");
    if (arguments[2]) wait_for_ever();
}

// These print how many they got.
static void rest(Thread *thread) { sys(FUTEX, &thread->id, FUTEX_WAIT, thread->id); }

CASE(many_threads) {
    static Thread threads[5000];
    for (int count = 1;; count++) print_hex(count), start(&threads[count], rest);
}

CASE(many_files) {
    int count = 3, file;
    while ((file = sys(DUP, 0)) >= 0) count++;
    CHECK(file == -EMFILE);
    print_hex(count);
}

CASE(many_processes) {
    int count = 1, child;
    while ((child = fork()) > 0) count++;
    if (!child) exit(0);
    CHECK(child == -EAGAIN && sys(WAIT4, -1, 0) > 0 && (child = fork()) >= 0);
    if (child) print_hex(count);
}

static void touch(char *bytes, size_t size) {
    for (size_t at = 0; at < size; at += PAGE) ((volatile char *)bytes)[at] = 1;
}

CASE(many_megabytes) {
    for (int round = 0; round < 2; round++) {
        char *first = map_pages(1, PROT_RW, MAP_PRIVATE);
        long count = 0, next;
        for (; (next = sys(MMAP, 0, MEGABYTE, PROT_RW, MAP_PRIVATE | MAP_ANONYMOUS, -1)) != -ENOMEM; count++)
            touch((char *)next, MEGABYTE);
        CHECK(sys(BRK, sys(BRK, 0) + MEGABYTE) == sys(BRK, 0) && sys(MUNMAP, first, PAGE + count * MEGABYTE) == 0);
        print_hex(count);
    }
}

static char *reserve_most_of_memory(void) { return map_pages(44000, PROT_RW, MAP_PRIVATE | 0x4000); }
CASE(touch_little) { touch(reserve_most_of_memory() + 40000u * PAGE, MEGABYTE); }
CASE(touch_all) { touch(reserve_most_of_memory(), 44000u * PAGE); }
CASE(read_into_all) { sys(READ, 0, reserve_most_of_memory(), INT32_MAX); }

CASE(write_the_same_often) {
    static uint32_t pieces[1024][2];
    char *bytes = map_pages(16, PROT_RW, MAP_PRIVATE);
    for (int i = 0; i < 1024; i++) pieces[i][0] = (uint32_t)bytes, pieces[i][1] = MEGABYTE;
    print_hex(sys(WRITEV, sys(OPENAT, HERE, "/dev/null", O_WRONLY), pieces, 1024));
}

CASE(limit_file_size) {
    mask(SIG_BLOCK, SIGXFSZ);
    CHECK(sys(SETRLIMIT, 1, ((uint32_t[]){2, 2})) == 0);
    int file = create("small", "ab", 2);
    CHECK(write(file, "c", 1) == -EFBIG);
}

CASE(limit_processor_time) {
    CHECK(sys(SETRLIMIT, 0, ((uint32_t[]){0, 0})) == 0);
    for (;;) sys(YIELD);
}

// These never end.
CASE(wait_to_read) { sys(READ, 0, (char[1]){0}, 1); }
CASE(wait_to_write) { write(1, map_pages(32, PROT_RW, MAP_PRIVATE), 32 * PAGE); }
CASE(wait_to_complain) { write(2, map_pages(32, PROT_RW, MAP_PRIVATE), 32 * PAGE); }
CASE(wait_for_reader) { sys(OPENAT, HERE, "fifo", O_WRONLY); }
CASE(wait_for_writer) { sys(READ, sys(OPENAT, HERE, "fifo", O_RDONLY), (char[1]){0}, 1); }
CASE(wait_for_file_lock) { sys(FLOCK, sys(OPENAT, HERE, "locked", O_RDWR), 2); }
CASE(wait_for_record_lock) { sys(FCNTL, sys(OPENAT, HERE, "locked", O_RDWR), 14, (int16_t[16]){1}); }
CASE(wait_in_poll) { wait_for_ever(); }
CASE(wait_asleep) { sys(NANOSLEEP, ((int32_t[]){100000, 0}), 0); }
CASE(wait_for_futex) { sys(FUTEX, (int[]){0}, FUTEX_WAIT, 0, ((int32_t[]){100000, 0})); }
CASE(wait_for_child) { fork() ? (void)sys(WAIT4, -1, 0) : wait_for_ever(), wait_for_ever(); }
CASE(wait_for_counter) { write(sys(EVENTFD2, 5, 0), &(uint64_t){UINT64_MAX - 1}, 8); }
CASE(stop_with_child) { fork(), raise(SIGSTOP), wait_for_ever(); }

CASE(make_slow_calls) {
    for (char *bytes = map_pages(256, PROT_RW, MAP_PRIVATE);;) sys(GETRANDOM, bytes, 256 * PAGE, 0);
}
