// What a process can learn and set about itself.
#include "tests/guests/linux/linux.h"

enum { PERSONALITY = 92, SETAFFINITY = 122, GETCPU = 168, STACK_LIMIT = 3 };

static char text[1 << 16];

static long load_from(int folder, const char *path) {
    int file = sys(OPENAT, folder, path, O_RDONLY);
    long size = sys(READ, file, text, sizeof text - 1);
    CHECK(size >= 0 && sys(CLOSE, file) == 0);
    text[size] = '\0';
    return size;
}

static long load(const char *path) { return load_from(HERE, path); }

static const char *after(const char *at, const char *word) {
    for (; *at && *at != '\n'; at++) {
        size_t length = 0;
        while (word[length] && at[length] == word[length]) length++;
        if (!word[length]) return at + length;
    }
    return 0;
}

static const char *next_line(const char *line) {
    while (*line++ != '\n') continue;
    return line;
}

static uint32_t hex_at(const char *digits) {
    uint32_t value = 0;
    for (int i = 0; i < 8; i++) value = value * 16 + digits[i] % 16 + digits[i] / 64 * 9;
    return value;
}

static bool area_says(const void *address, const char *words) {
    load("/proc/self/maps");
    for (const char *line = text; *line; line = next_line(line))
        if (hex_at(line) <= (uint32_t)address && (uint32_t)address < hex_at(line + 9)) return after(line, words);
    return false;
}

static char *append(char *to, const char *word) {
    while ((*to = *word++)) to++;
    return to;
}

static char *append_number(char *to, unsigned number) {
    if (number >= 10) to = append_number(to, number / 10);
    return append(to, (char[]){'0' + number % 10, 0});
}

CASE(maps) {
    int file = create("mapped", "", 0);
    CHECK(sys(FTRUNCATE, file, 0, 3 * PAGE, 0) == 0);
    char *private = (char *)sys(MMAP, 0, 2 * PAGE, PROT_READ, MAP_PRIVATE, file, 16);
    char *shared = (char *)sys(MMAP, 0, PAGE, PROT_RW, MAP_SHARED, file, 32), *heap = (char *)sys(BRK, 0);
    sys(BRK, heap + 1);
    CHECK(area_says(main, " r-xp ") && area_says(&file, "[stack]") && area_says(heap, "[heap]"));
    CHECK(area_says(private + PAGE, " r--p 00010000 ") && area_says(private, "/mapped"));
    CHECK(area_says(shared, " rw-s 00020000 ") && area_says(shared, "/mapped"));
    CHECK(sys(MUNMAP, private, PAGE) == 0 && !area_says(private, "") && area_says(private + PAGE, " 00020000 "));
    CHECK(sys(OPENAT, HERE, "/proc/self/maps", O_WRONLY) == -EACCES);
}

CASE(arguments_and_environment) {
    char path[64], **end = environment;
    append(append_number(append(path, "/proc/"), sys(GETPID)), "/./cmdline");
    long size = load(path);
    CHECK(same(text, arguments[0], size) && size == arguments[1] - arguments[0] + sizeof "arguments_and_environment");
    size = load("/proc/thread-self/environ");
    CHECK(*environment ? size > 0 && same(text, *environment, size) : size == 0);
    while (*end++) continue;
    size = load("/proc/self/auxv");
    CHECK(size > 64 && same(text, end, size) && same(text + size - 8, "\0\0\0\0\0\0\0", 8));
}

static volatile int named;

static void await_name(Thread *unused) {
    char name[16];
    while (!named) sys(YIELD);
    CHECK(sys(PRCTL, 16, name) == 0 && equal(name, "a name that is "));
}

static bool lists(const char *folder, unsigned number, int count) {
    char name[16];
    int file = sys(OPENAT, HERE, folder, O_RDONLY | O_DIRECTORY);
    bool found = false;
    append_number(name, number);
    for (; sys(GETDENTS, file, text, 32) > 0; count--) found |= equal(text + 19, name);
    sys(CLOSE, file);
    return found && count == -2;
}

CASE(threads_and_descriptors) {
    Thread thread;
    char path[64];
    start(&thread, await_name);
    append(append_number(append(path, "/proc/self/task/"), thread.id), "/comm");
    int file = sys(OPENAT, HERE, path, O_WRONLY), folder = sys(OPENAT, HERE, "/proc/self/task", O_RDONLY);
    CHECK(write(file, "a name that is too long", 23) == 23);
    CHECK(load_from(folder, path + 16) == 16 && load("/proc/self/comm") && !after(text, "a name"));
    CHECK(lists("/proc/self/task", thread.id, 2) && sys(DUP3, file, 77, 0) == 77 && lists("/proc/self/fd", 77, 7));
    const char *line = text;
    for (load("/proc/self/status"); !after(line, "Threads:"); line = next_line(line)) continue;
    CHECK(after(line, "\t2"));
    named = true;
    join(&thread);
    CHECK(sys(OPENAT, HERE, path, O_RDONLY) == -ENOENT);
}

CASE(personality) {
    CHECK(sys(PERSONALITY, 0x40000) == 0 && sys(PERSONALITY, -1) == 0x40000 && sys(PERSONALITY, -1) == 0x40000);
}

static void check_pinned(Thread *unused) {
    uint32_t set, processor;
    CHECK(sys(GETAFFINITY, 0, 4, &set) == 4 && set == 4 && sys(GETCPU, &processor) == 0 && processor == 2);
}

CASE(affinity) {
    Thread thread;
    CHECK(sys(SETAFFINITY, 0, 4, &(int){0}) == -EINVAL && sys(SETAFFINITY, 0, 4, &(int){0x104}) == 0);
    start(&thread, check_pinned);
    join(&thread);
}

__attribute__((noinline)) static int descend(int megabytes) {
    volatile char frame[1 << 20];
    __asm__ volatile("" : : "r"(frame)); // or only the bytes in use would be kept
    for (int at = sizeof frame; (at -= PAGE / 2) >= 0;) frame[at] = 1;
    return megabytes > 1 ? descend(megabytes - 1) + frame[0] : 1;
}

static void fail_quietly(int signal, SignalInfo *info, Context *context) { exit(signal); }

static int status_with_stack(uint32_t limit, int used) {
    int child = fork();
    if (child) return wait_status(child) >> 8;
    uint32_t limits[2];
    CHECK(sys(SIGALTSTACK, ((uint32_t[]){(uint32_t)text, 0, sizeof text})) == 0 &&
          !sys(GETRLIMIT, STACK_LIMIT, limits));
    handle(SIGSEGV, fail_quietly, SA_ONSTACK);
    limits[0] = limit << 20;
    CHECK(sys(SETRLIMIT, STACK_LIMIT, limits) == 0);
    exit(descend(used) != used);
}

CASE(the_stack_follows_its_limit) {
    CHECK(status_with_stack(32, 30) == 0 && status_with_stack(32, 33) == SIGSEGV);
    CHECK(status_with_stack(3, 2) == 0 && status_with_stack(3, 4) == SIGSEGV);
}
