#include "tests/guests/linux/linux.h"

static volatile int count;
static int ends[2];

CASE(child_has_a_copy_of_memory) {
    volatile char *shared = map_pages(1, PROT_RW, MAP_SHARED);
    int parent = sys(GETPID), child = fork();
    if (child == 0) {
        CHECK(sys(GETPPID) == parent && sys(GETPID) != parent && sys(GETTID) == sys(GETPID));
        count = *shared = 1;
        exit(7);
    }
    CHECK(wait_status(child) == 7 << 8 && count == 0 && *shared == 1 && sys(WAIT4, -1) == -ECHILD);
}

CASE(child_dies_of_its_signal) {
    int child = fork();
    if (child == 0) *(volatile int *)BAD = 0;
    CHECK(wait_status(child) == SIGSEGV);
    child = fork();
    while (child == 0) continue;
    CHECK(sys(WAIT4, child, 0, 1) == 0 && sys(KILL, child, SIGTERM) == 0 && wait_status(child) == SIGTERM);
}

CASE(child_stops_and_goes_on) {
    int child = fork(), status;
    if (child == 0) raise(SIGSTOP), exit(3);
    CHECK(sys(WAIT4, child, &status, 2) == child && status == (SIGSTOP << 8 | 0x7f));
    SignalInfo info;
    CHECK(sys(KILL, child, SIGCONT) == 0 && sys(WAITID, 1, child, &info, 4) == 0);
    CHECK(info.number == SIGCHLD && info.code == 1 && (int)info.field[0] == child && info.field[2] == 3);
}

static void note_child(int signal, SignalInfo *info, Context *context) { count = (int)info->field[0]; }

CASE(parent_is_told) {
    handle(SIGCHLD, note_child, SA_RESTART);
    int child = fork();
    if (child == 0) exit(0);
    while (!count) continue;
    CHECK(count == child && wait_status(child) == 0);
    handle(SIGCHLD, (Handler *)1, 0);
    if (fork() == 0) exit(0);
    CHECK(sys(WAIT4, -1) == -ECHILD);
}

CASE(futex_between_processes) {
    volatile int *word = (int *)map_pages(1, PROT_RW, MAP_SHARED);
    int child = fork();
    if (child == 0) {
        sleep_for(3);
        *word = 1;
        sys(FUTEX, word, FUTEX_WAKE, 1);
        exit(0);
    }
    while (!*word) sys(FUTEX, word, FUTEX_WAIT, 0);
    CHECK(wait_status(child) == 0);
}

CASE(locked_accesses_between_processes) {
    volatile int *words = (int *)map_pages(1, PROT_RW, MAP_SHARED);
    int child = fork();
    words[1 + !child] = 1;
    while (!words[1] || !words[2]) sys(YIELD);
    add_slowly(words, 20000);
    if (child == 0) exit(0);
    CHECK(wait_status(child) == 0 && words[0] == 40000);
}

CASE(stopped_child_does_not_hold_up_a_parent_that_shares_its_memory) {
    volatile int *word = (int *)map_pages(1, PROT_RW, MAP_SHARED);
    int child = fork(), status;
    if (child == 0) raise(SIGSTOP), exit(*word);
    CHECK(sys(WAIT4, child, &status, 2) == child);
    *word = 3;
    CHECK(sys(KILL, child, SIGCONT) == 0 && wait_status(child) == 3 << 8);
}

CASE(record_lock_names_its_holder) {
    struct {
        int16_t type, whence;
        int64_t start, length;
        int32_t holder;
    } lock = {.type = 1, .start = 2, .length = 1};
    int file = create("a", "data", 4);
    CHECK(sys(FCNTL, file, 13, &lock) == 0);
    int child = fork();
    if (child == 0) exit(sys(FCNTL, file, 12, &lock) != 0 || lock.holder != sys(GETPPID) || lock.start != 2);
    CHECK(wait_status(child) == 0);
}

static void lock(int file) { CHECK(sys(FCNTL, file, 13, (int16_t[16]){0}) == 0); }

static bool is_locked(const char *name) {
    int16_t wanted[16] = {1};
    int child = fork();
    if (child == 0) exit(sys(FCNTL, sys(OPENAT, HERE, name, O_RDONLY), 12, wanted) == 0 && wanted[0] == 0);
    return wait_status(child) == 1 << 8;
}

CASE(record_lock_lasts_until_the_program_closes_its_file) {
    int file = create("a", "\177ELF and no more", 16);
    lock(file);
    CHECK(sys(TRUNCATE, "a", 0, 12, 0) == 0 && sys(STATFS, "a", 88, (char[88]){0}) == 0 && is_locked("a"));
    CHECK(sys(MUNMAP, sys(MMAP, 0, PAGE, PROT_RX, MAP_PRIVATE, file, 0), PAGE) == 0 && is_locked("a"));
    CHECK(sys(FCHMOD, file, 0755) == 0 && sys(EXECVE, "a", arguments, 0) < 0 && is_locked("a"));
    CHECK(sys(SETRLIMIT, 7, ((uint32_t[]){file + 1, 100})) == 0);
    CHECK(sys(DUP, file) == -EMFILE && sys(OPENAT, HERE, "a", O_RDONLY) == -EMFILE);
    CHECK(sys(SETRLIMIT, 7, ((uint32_t[]){100, 100})) == 0 && is_locked("a"));
    CHECK(sys(CLOSE, sys(DUP, file)) == 0 && !is_locked("a"));
}

CASE(record_lock_on_its_own_file_outlasts_execve) {
    char bytes[4096];
    if (arguments[2] && arguments[3]) exit(!is_locked("copy"));
    if (arguments[2]) {
        lock(sys(OPENAT, HERE, "copy", O_RDONLY));
        exit(sys(EXECVE, "copy", ((char *[]){"copy", arguments[1], "1", "2", 0}), 0));
    }
    int from = sys(OPENAT, HERE, "/proc/self/exe", O_RDONLY), to = sys(OPENAT, HERE, "copy", O_WRONLY | O_CREAT, 0755);
    for (long size; (size = sys(READ, from, bytes, sizeof bytes)) > 0;) write(to, bytes, size);
    CHECK(sys(CLOSE, to) == 0 && sys(EXECVE, "copy", ((char *[]){"copy", arguments[1], "1", 0}), 0) == 0);
}

CASE(host_program_keeps_the_record_locks) {
    int ready[2], child;
    CHECK(sys(PIPE2, ready, O_CLOEXEC) == 0);
    if ((child = fork()) == 0) {
        int kept = create("kept", "", 0), closed = create("closed", "", 0);
        lock(kept), lock(closed), sys(FCNTL, closed, 2, 1), sys(DUP3, ready[1], 1, 0);
        exit(sys(EXECVE, "/bin/sh", ((char *[]){"sh", "-c", "exec sleep 30 >&-", 0}), 0));
    }
    CHECK(sys(CLOSE, ready[1]) == 0 && sys(READ, ready[0], ready, 1) == 0 && is_locked("kept"));
    while (is_locked("closed")) sleep_for(1);
    CHECK(sys(KILL, child, SIGTERM) == 0 && wait_status(child) == SIGTERM && !is_locked("kept"));
}

CASE(host_program_has_the_childs_limits) {
    int child = fork();
    if (child == 0) {
        CHECK(sys(SETRLIMIT, 9, ((uint32_t[]){1 << 30, -1})) == 0);
        exit(sys(EXECVE, "/bin/sh", ((char *[]){"sh", "-c", "[ $(ulimit -v) = 1048576 ]", 0}), 0));
    }
    CHECK(wait_status(child) == 0);
}

enum { GETPRIORITY = 141, SETPGID = 154, GETPGID = 155 };

static void ask_by_thread_id(Thread *self) {
    CHECK(sys(GETPRIORITY, 0, sys(GETTID)) == sys(GETPRIORITY, 0, 0) && sys(GETPGID, sys(GETTID)) == sys(GETPGID, 0));
}

CASE(ids_name_the_programs_own_processes) {
    Thread thread;
    start(&thread, ask_by_thread_id), join(&thread);
    int child = fork();
    if (child == 0) sys(PPOLL, 0, 0, 0, 0, 0);
    CHECK(sys(GETPRIORITY, 0, sys(GETPID)) == sys(GETPRIORITY, 0, 0) &&
          sys(GETPRIORITY, 0, child) == sys(GETPRIORITY, 0, 0));
    CHECK(sys(SETPGID, child, child) == 0 && sys(GETPGID, child) == child);
    CHECK(sys(KILL, -child, SIGKILL) == 0 && wait_status(child) == SIGKILL && sys(GETPRIORITY, 0, child) == -ESRCH);
}

static void spin(Thread *self) {
    for (;;) count++;
}

CASE(child_has_only_the_thread_that_forked) {
    Thread thread;
    start(&thread, spin);
    int child = fork(), before = count;
    if (child == 0) sleep_for(2), exit(count != before);
    CHECK(wait_status(child) == 0);
}

static void check_after_execve(void) {
    uint32_t action[4];
    uint64_t blocked;
    CHECK(count == 0 && equal(arguments[2], "again") && equal(environment[0], "A=b") && !environment[1]);
    CHECK(sys(FCNTL, 7, 1) == 0 && sys(FCNTL, 8, 1) == -EBADF && sys(GETTID) == sys(GETPID));
    CHECK(sys(SIGACTION, SIGUSR1, 0, action, 8) == 0 && action[0] == 0);
    CHECK(sys(SIGACTION, SIGUSR2, 0, action, 8) == 0 && action[0] == 1);
    CHECK(sys(SIGPROCMASK, 0, 0, &blocked, 8) == 0 && blocked == 1 << (SIGTERM - 1));
    exit(0);
}

static void execute_self(Thread *self) {
    sys(EXECVE, "/proc/self/exe", ((char *[]){"name", arguments[1], "again", 0}), ((char *[]){"A=b", 0}));
    exit(1);
}

CASE(execve_keeps_what_it_should) {
    if (arguments[2]) check_after_execve();
    Thread thread;
    count = 1;
    CHECK(sys(DUP3, 1, 7, 0) == 7 && sys(DUP3, 1, 8, O_CLOEXEC) == 8);
    handle(SIGUSR1, note_child, 0);
    handle(SIGUSR2, (Handler *)1, 0);
    mask(SIG_BLOCK, SIGTERM);
    start(&thread, execute_self);
    join(&thread);
    exit(1);
}

CASE(execve_of_a_descriptor) {
    if (arguments[2]) exit(0);
    sys(EXECVEAT, sys(OPENAT, HERE, arguments[0]), "", ((char *[]){"name", arguments[1], "again", 0}), 0, 0x1000);
    exit(1);
}

CASE(host_program_gets_the_descriptors_and_directory) {
    char text[8];
    CHECK(sys(MKDIRAT, HERE, "d", 0755) == 0 && sys(CHDIR, "d") == 0 && sys(PIPE2, ends, O_CLOEXEC) == 0);
    int child = sys(CLONE, 0x4100 | SIGCHLD); // as vfork
    if (child == 0) {
        CHECK(sys(DUP3, ends[1], 9, 0) == 9);
        char *script = "echo $A >&9; : >made; [ ! -e /dev/fd/4 ] && [ ! -e /dev/fd/5 ] && exit 5";
        exit(sys(EXECVE, "/bin/sh", ((char *[]){"sh", "-c", script, 0}), ((char *[]){"A=b", 0})));
    }
    CHECK(sys(CLOSE, ends[1]) == 0 && sys(READ, ends[0], text, 8) == 2 && same(text, "b\n", 2));
    CHECK(sys(READ, ends[0], text, 8) == 0 && wait_status(child) == 5 << 8 && sys(FACCESSAT, HERE, "made") == 0);
}

CASE(failed_execve_changes_nothing) {
    char text[4];
    int file = create("junk", "junk", 4);
    CHECK(sys(EXECVE, "missing", arguments, 0) == -ENOENT && sys(EXECVE, "junk", arguments, 0) == -EACCES);
    CHECK(sys(FCHMOD, file, 0755) == 0 && sys(CLOSE, file) == 0);
    file = sys(OPENAT, HERE, "junk", O_CLOEXEC);
    handle(SIGALRM, note_child, 0);
    CHECK(sys(EXECVE, "junk", arguments, 0) == -ENOEXEC && sys(READ, file, text, 4) == 4);
    int child = fork();
    if (child == 0) exit(sys(KILL, sys(GETPPID), SIGALRM));
    while (!count) sleep_for(1);
    CHECK(count == child && wait_status(child) == 0);
}
