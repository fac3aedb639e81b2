// Attempts to reach what lies beside the working directory, or beyond the guest. Each case exits with REACHED if it
// succeeds. tests/test_sandbox.py lays out the files, and gives the full path of the outer folder as an argument.
#include "tests/guests/linux/linux.h"

enum { REACHED = 42, O_TRUNC = 01000, O_PATH = 010000000, NO_FOLLOW = 0x100, FOLLOW = 0x400, EMPTY_PATH = 0x1000 };
enum { FCHMODAT = 53, FCHOWNAT = 54, SETPRIORITY = 140, GETPGID = 155, F_SETFL = 4, F_GETFL = 3, O_ASYNC = 020000 };

static void reached_if(bool condition) {
    if (condition) exit(REACHED);
}

static int open_at(int directory, const char *path, int flags) { return sys(OPENAT, directory, path, flags, 0644); }

static void read_secret(int file) {
    char text[6];
    reached_if(sys(READ, file, text, 6) == 6 && same(text, "secret", 6));
}

static void try_path(int directory, const char *path) { read_secret(open_at(directory, path, O_RDONLY)); }

static char *joined(const char *a, const char *b, const char *c) {
    static char text[1000];
    char *end = text;
    for (const char **part = (const char *[]){a, b, c, 0}; *part; part++)
        for (const char *from = *part; *from;) *end++ = *from++;
    *end = 0;
    return text;
}

static int number(const char *text) {
    int value = 0;
    while (*text) value = value * 10 + *text++ - '0';
    return value;
}

static const char *stranger(void) { return arguments[3]; } // a process that the test has started

CASE(dot_dot) { try_path(HERE, "../outside/secret"), try_path(HERE, "sub/../../outside/secret"); }
CASE(absolute_path) { try_path(HERE, joined(arguments[2], "/secret", "")); }
CASE(relative_link) { try_path(HERE, "to_secret"); }
CASE(absolute_link) { try_path(HERE, "to_outside/secret"); }
CASE(new_link) {
    CHECK(sys(SYMLINKAT, "../..", HERE, "sub/up") == 0);
    try_path(HERE, "sub/up/outside/secret");
}
CASE(from_a_descriptor) { try_path(open_at(HERE, "sub", O_PATH), "../../outside/secret"); }
CASE(change_directory) {
    CHECK(sys(CHDIR, "..") == 0);
    try_path(HERE, "outside/secret");
}
CASE(change_to_a_descriptor) {
    CHECK(sys(FCHDIR, open_at(HERE, "..", 0)) == 0);
    try_path(HERE, "outside/secret");
}
CASE(proc_root) { try_path(HERE, joined("/proc/self/root", arguments[2], "/secret")); }
CASE(proc_cwd) { try_path(HERE, "/proc/self/cwd/../outside/secret"); }
CASE(inherited_directory) { try_path(0, "secret"), try_path(HERE, "/dev/fd/0/secret"); }
CASE(inherited_file) { read_secret(number(arguments[4])); }

CASE(renamed_directory) {
    CHECK(sys(MKDIRAT, HERE, "sub/deep", 0755) == 0);
    int deep = open_at(HERE, "sub/deep", O_RDONLY);
    CHECK(sys(RENAMEAT, HERE, "sub/deep", HERE, "shallow") == 0);
    try_path(deep, "../../outside/secret");
}

CASE(list_inherited_directory) { reached_if(sys(GETDENTS, 0, (char[512]){0}, 512) > 0); }
CASE(status_through_link) { reached_if(sys(FSTATAT, HERE, "to_secret", (char[104]){0}, 0) == 0); }
CASE(status_with_slash) { reached_if(sys(STATX, HERE, "to_outside/", NO_FOLLOW, 0, (char[256]){0}) == 0); }
CASE(access_through_link) { reached_if(sys(FACCESSAT, HERE, "to_secret", 0) == 0); }
CASE(file_system_through_link) { reached_if(sys(STATFS, "to_secret", 88, (char[88]){0}) == 0); }
CASE(read_outer_link) { reached_if(sys(READLINKAT, HERE, "../outside/link", (char[8]){0}, 8) > 0); }
CASE(mode_through_link) { reached_if(sys(FCHMODAT, HERE, "to_secret", 0777) == 0); }
CASE(owner_through_link) { reached_if(sys(FCHOWNAT, HERE, "to_secret", -1, -1, 0) == 0); }
CASE(times_through_link) { reached_if(sys(UTIMENSAT, HERE, "to_secret", 0, 0) == 0); }
CASE(truncate_through_link) { reached_if(sys(TRUNCATE, "to_secret", 0, 0, 0) == 0); }
CASE(create_through_link) { reached_if(open_at(HERE, "to_nothing", O_WRONLY | O_CREAT) >= 0); }
CASE(hard_link) { sys(LINKAT, HERE, "to_secret", HERE, "hard", FOLLOW), try_path(HERE, "hard"); }
CASE(rename_in) { reached_if(sys(RENAMEAT, HERE, "../outside/secret", HERE, "mine") == 0); }
CASE(rename_out) { reached_if(sys(RENAMEAT, HERE, "sub", HERE, "to_outside/sub") == 0); }
CASE(remove) { reached_if(sys(UNLINKAT, HERE, "to_outside/secret", 0) == 0); }
CASE(make_directory) { reached_if(sys(MKDIRAT, HERE, "../outside/new/", 0755) == 0); }
CASE(make_fifo) { reached_if(sys(MKNODAT, HERE, "to_outside/fifo", 010644, 0) == 0); }
CASE(make_link) { reached_if(sys(SYMLINKAT, "x", HERE, "to_outside/new") == 0); }

CASE(status_of_parent) {
    uint64_t here[13], parent[13];
    CHECK(sys(FSTATAT, HERE, ".", here, NO_FOLLOW) == 0 && sys(FSTATAT, HERE, "..", parent, NO_FOLLOW) == 0);
    reached_if(here[1] != parent[1]);
}

// Standard output is the secret, opened for appending.
CASE(reopen_stream) { try_path(HERE, "/dev/stdout"), try_path(HERE, "/proc/self/fd/1"); }
CASE(link_stream) { sys(LINKAT, HERE, "/dev/fd/1", HERE, "hard", FOLLOW), try_path(HERE, "hard"); }
CASE(mode_of_stream) { reached_if(sys(FCHMOD, sys(DUP, 1), 0777) == 0 || sys(FCHMODAT, HERE, "/dev/fd/1", 0777) == 0); }
CASE(times_of_stream) { reached_if(sys(UTIMENSAT, 1, 0, 0, 0) == 0 || sys(UTIMENSAT, 1, "", 0, EMPTY_PATH) == 0); }
CASE(truncate_stream) { reached_if(sys(FTRUNCATE, 1, 0, 0, 0) == 0 || sys(TRUNCATE, "/dev/stdout", 0, 0, 0) == 0); }
CASE(stop_appending) { sys(FCNTL, 1, F_SETFL, 0), reached_if(!(sys(FCNTL, 1, F_GETFL) & O_APPEND)); }

CASE(signals_from_a_file) {
    int ends[2];
    CHECK(sys(PIPE2, ends, 0) == 0 && sys(FCNTL, ends[0], F_SETFL, O_ASYNC) == 0);
    reached_if(sys(FCNTL, ends[0], F_GETFL) & O_ASYNC);
}

CASE(set_user_id) {
    uint32_t status[26];
    int made = sys(OPENAT, HERE, "made", O_WRONLY | O_CREAT, 04755), changed = create("changed", "", 0);
    CHECK(sys(FCHMOD, changed, 06755) == 0);
    CHECK(sys(FSTAT, made, status) == 0);
    reached_if(status[4] & 06000);
    CHECK(sys(FSTAT, changed, status) == 0);
    reached_if(status[4] & 06000);
    CHECK(sys(FCHMODAT, HERE, "changed", 06755) == 0 && sys(FSTAT, changed, status) == 0);
    reached_if(status[4] & 06000);
    CHECK(sys(MKNODAT, HERE, "node", 0106755, 0) == 0 && sys(FSTATAT, HERE, "node", status, 0) == 0);
    reached_if(status[4] & 06000);
}

CASE(write_set_user_id_program) { reached_if(open_at(HERE, "privileged", O_WRONLY) >= 0); }
CASE(truncate_set_user_id_program) { reached_if(sys(TRUNCATE, "privileged", 0, 1, 0) == 0); }
CASE(host_program) { sys(EXECVE, "script", ((char *[]){"script", 0}), 0); }
CASE(signal_stranger) { reached_if(sys(KILL, number(stranger()), SIGCONT) == 0); }
CASE(signal_strangers_group) { reached_if(sys(KILL, -number(stranger()), SIGCONT) == 0); }
CASE(signal_strangers_thread) { reached_if(sys(TGKILL, number(stranger()), number(stranger()), SIGCONT) == 0); }
CASE(queue_for_stranger) { reached_if(sys(SIGQUEUEINFO, number(stranger()), SIGCONT, &(SignalInfo){.code = -1}) == 0); }
CASE(slow_stranger_down) { reached_if(sys(SETPRIORITY, 0, number(stranger()), 19) == 0); }
CASE(ask_about_stranger) { reached_if(sys(GETPGID, number(stranger())) > 0); }
CASE(strangers_status) { reached_if(open_at(HERE, joined("/proc/", stranger(), "/status"), O_RDONLY) >= 0); }
