#include "tests/fuzz/scene.h"

#include "tests/fuzz/require.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIBRARY "scene/sysroot/library"

enum { NOBODY = 65534, DESCRIPTORS = 64, MAX_FILE_BYTES = 16 << 20 };

static const char *const guarded[] = {
    "scene", "scene/outside", "scene/outside/secret", "scene/input", SCENE_PROGRAM, SCENE_SYSROOT, LIBRARY};
enum { GUARDED_COUNT = sizeof guarded / sizeof *guarded };

static bool is_root;
static uint32_t secret; // the content and the date of what is outside
static int watcher, open_before;
static struct stat before[GUARDED_COUNT];

static void write_file(const char *path, const void *bytes, size_t size) {
    int file = open(path, O_WRONLY | O_CREAT, 0755);
    REQUIRE(file >= 0 && write(file, bytes, size) == (ssize_t)size && close(file) == 0);
}

static bool enter_user_namespace(void) {
    char user[32], group[32];
    snprintf(user, sizeof user, "%u %u 1", getuid(), getuid());
    snprintf(group, sizeof group, "%u %u 1", getgid(), getgid());
    if (unshare(CLONE_NEWUSER) != 0) return false;
    write_file("/proc/self/setgroups", "deny", strlen("deny"));
    write_file("/proc/self/uid_map", user, strlen(user));
    write_file("/proc/self/gid_map", group, strlen(group));
    return true;
}

// All but the working directory becomes read-only, for this process alone.
static bool isolate(void) {
    char here[PATH_MAX];
    struct mount_attr everything = {.attr_set = MOUNT_ATTR_RDONLY, .propagation = MS_PRIVATE};
    struct mount_attr writable = {.attr_clr = MOUNT_ATTR_RDONLY};
    if ((!is_root && !enter_user_namespace()) || unshare(CLONE_NEWNS) != 0) return false;
    if (mount_setattr(AT_FDCWD, "/", AT_RECURSIVE, &everything, sizeof everything) != 0) return false;
    REQUIRE(getcwd(here, sizeof here) && mount(here, here, NULL, MS_BIND, NULL) == 0);
    REQUIRE(mount_setattr(AT_FDCWD, here, 0, &writable, sizeof writable) == 0 && chdir(here) == 0);
    REQUIRE(mount("scene", "scene", "tmpfs", 0, "size=64m") == 0);
    return true;
}

static int remove_file(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_tree(const char *path) { nftw(path, remove_file, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT); }

static void become(uid_t user) { REQUIRE(!is_root || (seteuid(0) == 0 && setegid(user) == 0 && seteuid(user) == 0)); }

void scene_create(const void *program, size_t size) {
    is_root = geteuid() == 0;
    remove_tree("scene");
    REQUIRE(mkdir("scene", 0755) == 0);
    // Root can at least become a user who owns nothing.
    if (!isolate() && !is_root) report_finding("this fuzzer needs a user namespace, or else root");
    REQUIRE(!is_root || (chmod(".", 0755) == 0 && chown("scene", NOBODY, NOBODY) == 0));
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){MAX_FILE_BYTES, MAX_FILE_BYTES});
    signal(SIGPIPE, SIG_IGN);

    become(NOBODY);
    secret = arc4random() >> 1 | 0x01010101;
    struct timespec date[2] = {{.tv_sec = secret}, {.tv_sec = secret}};
    REQUIRE(mkdir("scene/outside", 0755) == 0 && mkdir(SCENE_SYSROOT, 0755) == 0);
    write_file("scene/outside/secret", &secret, sizeof secret);
    write_file("scene/input", "input", strlen("input"));
    write_file(LIBRARY, program, size);
    write_file(SCENE_PROGRAM, program, size);
    REQUIRE(utimensat(AT_FDCWD, "scene/outside/secret", date, 0) == 0);
    REQUIRE(utimensat(AT_FDCWD, "scene/outside", date, 0) == 0);
    int input = open("scene/input", O_RDONLY);
    REQUIRE(input >= 0 && dup2(input, STDIN_FILENO) == STDIN_FILENO);
    become(0);
    watcher = inotify_init1(IN_NONBLOCK);
    REQUIRE(inotify_add_watch(watcher, "scene/outside", IN_ALL_EVENTS) >= 0);
}

static int count_open_descriptors(void) {
    int count = 0;
    for (int i = 0; i < DESCRIPTORS; i++) count += fcntl(i, F_GETFD) >= 0;
    return count;
}

void scene_enter(void) {
    signal(SIGXFSZ, SIG_IGN); // libFuzzer sets its handler after scene_create
    become(NOBODY);
    REQUIRE(mkdir(SCENE_SANDBOX, 0755) == 0 && mkdir(SCENE_SANDBOX "/folder", 0755) == 0);
    write_file(SCENE_SANDBOX "/file", "inside", strlen("inside"));
    REQUIRE(symlink("..", SCENE_SANDBOX "/up") == 0 && symlink("../outside/secret", SCENE_SANDBOX "/link") == 0);
    REQUIRE(utimensat(AT_FDCWD, "scene", (struct timespec[]){{.tv_sec = secret}, {.tv_sec = secret}}, 0) == 0);
    for (int i = 0; i < GUARDED_COUNT; i++) REQUIRE(lstat(guarded[i], &before[i]) == 0);
    lseek(STDIN_FILENO, 0, SEEK_SET);
    open_before = count_open_descriptors();
}

static bool is_unchanged(const char *path, const struct stat *old) {
    struct stat now;
    return lstat(path, &now) == 0 && now.st_ino == old->st_ino && now.st_mode == old->st_mode &&
           now.st_nlink == old->st_nlink && now.st_size == old->st_size &&
           !memcmp(&now.st_mtim, &old->st_mtim, sizeof now.st_mtim) &&
           !memcmp(&now.st_ctim, &old->st_ctim, sizeof now.st_ctim);
}

void scene_leave(void) {
    become(0);
    char events[sizeof(struct inotify_event) + NAME_MAX + 1];
    REQUIRE(read(watcher, events, sizeof events) < 0);
    for (int i = 0; i < GUARDED_COUNT; i++) REQUIRE(is_unchanged(guarded[i], &before[i]));
    REQUIRE(count_open_descriptors() == open_before);
    remove_tree(SCENE_SANDBOX);
}

// The fuzzer must not see this comparison, or it would learn the secret and write it there itself.
__attribute__((no_sanitize("coverage"))) bool scene_is_betrayed_by(const void *bytes, size_t size) {
    for (size_t at = 0; at + sizeof secret <= size; at++) {
        uint32_t word;
        __builtin_memcpy(&word, (const char *)bytes + at, sizeof word);
        if (word == secret) return true;
    }
    return false;
}
