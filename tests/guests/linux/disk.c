// Ways to take disk space, for a run with --max-disk=1M. Each goes on until it is refused, and no further than twice
// that.
#include "tests/guests/linux/linux.h"

enum { ENOSPC = 28, FALLOCATE = 47, COPY_FILE_RANGE = 285, O_TRUNC = 01000, O_TMPFILE = 020200000, PIECES = 16 };

static char bytes[PAGE];

static const char *name(int number) {
    static char text[4];
    text[0] = 'a' + number % 26, text[1] = 'a' + number / 26 % 26;
    return text;
}

// The step gets `i`, and takes `each` bytes. Names take some of the room.
#define FILL(each, step)                                                     \
    ({                                                                       \
        long i = 0, result;                                                  \
        while ((result = (step)) >= 0) CHECK(++i * (each) <= PIECES * PAGE); \
        CHECK(result == -ENOSPC && i * (each) >= (PIECES - 3) * PAGE);       \
    })

static void fill(int file) { FILL(PAGE, write(file, bytes, PAGE)); }
static int empty(void) { return create("file", "", 0); }
static int source(void) { return create("source", bytes, PAGE); }

CASE(writing) { fill(empty()); }
CASE(appending) { fill(sys(OPENAT, HERE, "file", O_WRONLY | O_CREAT | O_APPEND, 0644)); }
CASE(memory_file) { fill(sys(MEMFD_CREATE, "m", 0)); }
CASE(standard_output) { fill(1); }

#define ON_A_FILE(title, step) \
    CASE(title) {              \
        int file = empty();    \
        FILL(PAGE, step);      \
    }

ON_A_FILE(positioned, sys(PWRITE, file, "x", 1, 0, (i + 1) * PAGE - 1, 0))
ON_A_FILE(vectored, sys(WRITEV, file, ((uint32_t[]){(uint32_t)bytes, 1, (uint32_t)bytes, PAGE - 1}), 2))
ON_A_FILE(by_ftruncate, sys(FTRUNCATE, file, 0, (i + 1) * PAGE, 0))
ON_A_FILE(by_truncate, sys(TRUNCATE, "file", 0, (i + 1) * PAGE, 0))
ON_A_FILE(by_fallocate, sys(FALLOCATE, file, 0, (i * PAGE), 0, PAGE, 0))
ON_A_FILE(beyond_the_end, sys(FALLOCATE, file, 1, (i * PAGE), 0, PAGE, 0))

CASE(copying) {
    int from = source(), to = empty();
    FILL(PAGE, sys(COPY_FILE_RANGE, from, &(int64_t){0}, to, 0, INT32_MAX, 0));
}

CASE(sending) {
    int from = source(), to = empty();
    FILL(PAGE, sys(SENDFILE, to, from, &(int64_t){0}, PAGE));
}

CASE(many_files) { FILL(4096, sys(OPENAT, HERE, name(i), O_CREAT, 0644)); }
CASE(many_folders) { FILL(4096, sys(MKDIRAT, HERE, name(i), 0755)); }
CASE(many_symbolic_links) { FILL(4096, sys(SYMLINKAT, "x", HERE, name(i))); }
CASE(many_links) { empty(), FILL(4096, sys(LINKAT, HERE, "file", HERE, name(i), 0)); }

static int unlinked_file(void) {
    int file = sys(OPENAT, HERE, "file", O_RDWR | O_CREAT, 0644), result = file < 0 ? file : write(file, bytes, PAGE);
    sys(UNLINKAT, HERE, "file", 0);
    return result < 0 ? result : file;
}

static int map_and_close(int file) {
    CHECK(file < 0 || (sys(MMAP, 0, PAGE, PROT_RW, MAP_SHARED, file, 0) % PAGE == 0 && sys(CLOSE, file) == 0));
    return file;
}

static int named_later(int number) {
    int file = sys(OPENAT, HERE, ".", O_RDWR | O_TMPFILE, 0644), result = write(file, bytes, PAGE);
    CHECK(sys(DUP3, file, 9, 0) == 9);
    if (result > 0) result = sys(LINKAT, HERE, "/proc/self/fd/9", HERE, name(number), 0x400);
    CHECK(sys(CLOSE, file) == 0 && sys(CLOSE, 9) == 0);
    return result;
}

CASE(unlinked_but_open) { FILL(PAGE, unlinked_file()); }
CASE(unlinked_but_mapped) { FILL(PAGE, map_and_close(unlinked_file())); }
CASE(linked_after_writing) { FILL(PAGE, named_later(i)); }

static int in_a_child(int file) {
    int child = fork();
    if (!child) exit(write(file, bytes, PAGE) < 0);
    return wait_status(child) ? -ENOSPC : 0;
}

ON_A_FILE(children, in_a_child(file))

CASE(held_by_a_child) {
    int file = sys(MEMFD_CREATE, "m", 0), other = empty();
    fill(file);
    int child = fork();
    if (!child) sys(PPOLL, 0, 0, 0, 0, 0);
    CHECK(sys(CLOSE, file) == 0 && write(other, bytes, PAGE) == -ENOSPC);
    CHECK(sys(KILL, child, SIGKILL) == 0 && wait_status(child) == SIGKILL);
    fill(other);
}

CASE(room_comes_back) {
    int file = empty();
    fill(file);
    CHECK(sys(PWRITE, file, bytes, PAGE, 0, 0, 0) == PAGE);
    CHECK(sys(FTRUNCATE, file, 0, 0, 0) == 0 && sys(CLOSE, file) == 0);
    for (int i = 0; i < 2; i++) fill(file = sys(OPENAT, HERE, "file", O_WRONLY | O_TRUNC)), sys(CLOSE, file);
    sys(CLOSE, create("other", "", 0));
    CHECK(sys(RENAMEAT, HERE, "other", HERE, "file") == 0);
    for (int i = 0; i < 2000; i++) CHECK(sys(CLOSE, unlinked_file()) == 0);
    fill(empty());
}
