// Processes that share their parent's memory.
#include "tests/guests/linux/linux.h"

enum { VM = 0x100, FS = 0x200, FILES = 0x400, VFORK = 0x4000, ALL_KINDS = 0x40000000 };

static volatile int seen, child_id;
static int ends[2];

static int spawn(int flags, int (*function)(void)) {
    char *stack = map_pages(1, PROT_RW, MAP_PRIVATE) + PAGE;
    register long r0 __asm__("r0") = flags, r1 __asm__("r1") = (long)stack, r5 __asm__("r5") = (long)function;
    __asm__ volatile(
        "r6 = #220\n trap0(#1)\n p0 = cmp.eq(r0,#0)\n if (!p0) jump 1f\n callr r5\n r6 = #94\n trap0(#1)\n 1:"
        : "+r"(r0)
        : "r"(r1), "r"(r5)
        : "r6", "p0", "memory");
    CHECK(r0 > 0);
    return r0;
}

static int note_ids(void) {
    child_id = sys(GETPID), seen = sys(GETPPID);
    return 7;
}

CASE(it_has_its_own_id_and_status) {
    for (int round = 0; round < 40; round++) {
        int child = spawn(VM | FS | FILES, note_ids), status;
        CHECK(sys(WAIT4, child, &status, 0) == -ECHILD && sys(WAIT4, -1, &status, ALL_KINDS) == child);
        CHECK(status == 7 << 8 && child_id == child && seen == sys(GETPID) && seen != child);
    }
}

static int change_files(void) { return sys(CLOSE, ends[1]) || sys(CHDIR, "folder"); }

CASE(files_are_shared_only_on_request) {
    CHECK(sys(PIPE2, ends, 0) == 0 && sys(MKDIRAT, HERE, "folder", 0700) == 0);
    CHECK(wait_status(spawn(VM | SIGCHLD, change_files)) == 0);
    CHECK(write(ends[1], "x", 1) == 1 && sys(FACCESSAT, HERE, "folder", 0) == 0);
    CHECK(wait_status(spawn(VM | FS | FILES | SIGCHLD, change_files)) == 0);
    CHECK(write(ends[1], "x", 1) == -EBADF && sys(FACCESSAT, HERE, "folder", 0) == -ENOENT);
}

static int count_to_the_end(void) {
    char byte;
    for (sys(CLOSE, ends[1]); sys(READ, ends[0], &byte, 1) == 1;) seen++;
    return 0;
}

CASE(it_can_wait_for_a_pipe) {
    CHECK(sys(PIPE2, ends, 0) == 0);
    int child = spawn(VM | SIGCHLD, count_to_the_end);
    sleep_for(2);
    CHECK(write(ends[1], "abc", 3) == 3 && sys(CLOSE, ends[1]) == 0 && wait_status(child) == 0 && seen == 3);
}

static void note_signal(int signal, SignalInfo *info, Context *context) { seen = signal, child_id = info->field[0]; }

static int wait_for_ever(void) {
    handle(SIGUSR1, 0, 0);
    for (seen = 1;;) sleep_for(100);
}

CASE(it_has_its_own_signals) {
    handle(SIGUSR1, note_signal, 0), handle(SIGCHLD, note_signal, SA_RESTART);
    int child = spawn(VM | SIGCHLD, wait_for_ever);
    while (!seen) sys(YIELD);
    raise(SIGUSR1);
    CHECK(seen == SIGUSR1 && sys(KILL, child, SIGUSR1) == 0 && wait_status(child) == SIGUSR1);
    CHECK(seen == SIGCHLD && child_id == child && sys(KILL, child, 0) == -ESRCH);
}

static int execute(void) {
    char *words[] = {"", "it_can_execute", "again", 0};
    seen = sys(EXECVE, "absent", words, 0);
    return sys(EXECVE, "/proc/self/exe", words, 0);
}

CASE(it_can_execute) {
    int id = sys(GETPID);
    if (arguments[2]) exit(write(4, &id, sizeof id));
    CHECK(sys(PIPE2, ends, 0) == 0);
    for (int flags = VM; flags <= (VM | VFORK); flags += VFORK) {
        seen = 0;
        int child = spawn(flags | SIGCHLD, execute);
        CHECK(wait_status(child) == sizeof id << 8 && seen == -ENOENT);
        CHECK(sys(READ, ends[0], &id, sizeof id) == sizeof id && id == child);
    }
}

CASE(vfork_waits_and_sees_the_stores) {
    int child = spawn(VM | VFORK | SIGCHLD, note_ids);
    CHECK(child_id == child && wait_status(child) == 7 << 8);
}
