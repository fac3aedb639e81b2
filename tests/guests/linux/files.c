#include "tests/guests/linux/linux.h"

typedef struct Status {
    uint64_t device, inode;
    uint32_t mode, links, user, group;
    uint64_t represented, padding;
    int64_t size;
    uint32_t block_size[2], blocks[2], accessed[2], modified[2], changed[2], unused[2];
} Status;

static Status status_of(const char *path, int flags) {
    Status status;
    CHECK(sys(FSTATAT, HERE, path, &status, flags) == 0);
    return status;
}

CASE(read_write_and_seek) {
    int file = create("a", "hello world", 11);
    int64_t position;
    char text[16];
    CHECK(file == 3);
    CHECK(sys(LLSEEK, file, -1, -5, &position, 2) == 0 && position == 6);
    CHECK(sys(READ, file, text, sizeof text) == 5 && same(text, "world", 5));
    CHECK(sys(READ, file, text, sizeof text) == 0);
    CHECK(sys(PWRITE, file, "J", 1, 0, 0, 0) == 1);
    CHECK(sys(PREAD, file, text, 2, 0, 0, 0) == 2 && same(text, "Je", 2));
    CHECK(sys(CLOSE, file) == 0 && sys(CLOSE, file) == -EBADF && sys(READ, file, text, 1) == -EBADF);
}

CASE(offsets_beyond_four_gigabytes) {
    int file = create("a", "", 0);
    char byte;
    CHECK(sys(PWRITE, file, "x", 1, 0, 7, 1) == 1 && status_of("a", 0).size == 0x100000008);
    CHECK(sys(PREAD, file, &byte, 1, 0, 7, 1) == 1 && byte == 'x');
    CHECK(sys(FTRUNCATE, file, 0, 3, 1) == 0 && status_of("a", 0).size == 0x100000003);
    CHECK(sys(TRUNCATE, "a", 0, 9, 0) == 0 && status_of("a", 0).size == 9);
}

CASE(vectors) {
    int file = create("a", "", 0);
    char first[2], second[8];
    uint32_t out[] = {(uint32_t)"abc", 3, 0, 0, (uint32_t)"de", 2}, in[] = {(uint32_t)first, 2, (uint32_t)second, 8};
    CHECK(sys(WRITEV, file, out, 3) == 5);
    CHECK(sys(READV, sys(OPENAT, HERE, "a"), in, 2) == 5 && same(first, "ab", 2) && same(second, "cde", 3));
}

CASE(status) {
    int file = create("a", "12345", 5);
    int32_t times[] = {1000, 1, 2000, 2};
    CHECK(sys(FCHMOD, file, 0600) == 0 && sys(UTIMENSAT, file, 0, times, 0) == 0);
    Status status;
    CHECK(sys(FSTAT, file, &status) == 0 && status.mode == 0100600 && status.size == 5 && status.links == 1);
    CHECK(status.accessed[0] == 1000 && status.modified[0] == 2000 && status.modified[1] == 2);
    uint64_t extended[32], system[11];
    CHECK(sys(STATX, HERE, "a", 0, 0x7ff, extended) == 0 && extended[4] == status.inode && extended[5] == 5);
    CHECK(sys(STATFS, ".", sizeof system, system) == 0 && (uint32_t)system[7] == 255);
}

CASE(directories) {
    char entries[256], path[4096];
    CHECK(sys(MKDIRAT, HERE, "d", 0755) == 0 && sys(MKDIRAT, HERE, "d", 0755) == -EEXIST);
    int outer = sys(OPENAT, HERE, ".", O_DIRECTORY), inner = sys(OPENAT, HERE, "d", O_DIRECTORY);
    CHECK(sys(CHDIR, "d") == 0);
    long length = sys(GETCWD, path, sizeof path);
    CHECK(length >= 3 && equal(path + length - 3, "/d") && sys(GETCWD, path, length - 1) == -ERANGE);
    create("name", "", 0);
    CHECK(sys(OPENAT, HERE, "name", O_DIRECTORY) == -ENOTDIR && sys(CHDIR, "name") == -ENOTDIR);
    int count = 0, found = 0;
    long size = sys(GETDENTS, inner, entries, sizeof entries);
    for (long at = 0; at < size; at += entries[at + 16], count++) found += equal(entries + at + 19, "name");
    CHECK(count == 3 && found == 1);
    CHECK(sys(RENAMEAT, HERE, "name", outer, "moved") == 0 && sys(FCHDIR, outer) == 0);
    CHECK(sys(FACCESSAT, HERE, "moved", 0) == 0 && sys(UNLINKAT, HERE, "d", 0x200) == 0);
    CHECK(sys(FACCESSAT, HERE, "d", 0) == -ENOENT);
}

CASE(position_in_a_directory_fits_a_long) {
    struct {
        uint64_t inode;
        int64_t next;
        char rest[8];
    } first, second, again;
    int64_t position;
    create("a", "", 0);
    int directory = sys(OPENAT, HERE, ".");
    CHECK(sys(GETDENTS, directory, &first, 24) == 24 && sys(GETDENTS, directory, &second, 24) == 24);
    CHECK(sys(LLSEEK, directory, 0, (long)first.next, &position, 0) == 0 && position == first.next);
    CHECK(sys(GETDENTS, directory, &again, 24) == 24 && again.inode == second.inode);
}

CASE(own_program_by_process_id) {
    char path[32] = "/proc/", *end = path + 6;
    end += sys(READLINKAT, HERE, "/proc/self", end, 16); // as realpath does
    memcpy(end, "/exe", 5);
    CHECK(status_of(path, 0).inode == status_of(arguments[0], 0).inode);
}

CASE(links) {
    char target[8];
    create("a", "abc", 3);
    CHECK(sys(SYMLINKAT, "a", HERE, "soft") == 0 && sys(LINKAT, HERE, "a", HERE, "hard", 0) == 0);
    CHECK(sys(READLINKAT, HERE, "soft", target, sizeof target) == 1 && target[0] == 'a');
    CHECK(status_of("soft", 0).links == 2 && status_of("soft", 0x100).mode >> 12 == 012);
    CHECK(sys(OPENAT, HERE, "soft", O_NOFOLLOW) == -ELOOP);
}

CASE(descriptor_numbers) {
    int file = create("a", "", 0);
    CHECK(sys(DUP, file) == 4 && sys(FCNTL, file, 0, 10) == 10 && sys(DUP3, file, 20, O_CLOEXEC) == 20);
    CHECK(sys(FCNTL, 20, 1) == 1 && sys(FCNTL, 10, 1) == 0 && sys(DUP3, 3, 3, 0) == -EINVAL);
    CHECK(sys(FCNTL, 4, 4, O_APPEND) == 0 && (sys(FCNTL, 10, 3) & 07777) == (O_RDWR | O_APPEND));
    CHECK(sys(CLOSE, 0) == 0 && sys(DUP, file) == 0);
    for (int number = 5; number < 10; number++) CHECK(sys(FCNTL, number, 1) == -EBADF);
    CHECK(status_of("/dev/fd/20", 0).inode == status_of("a", 0).inode);
    CHECK(status_of("/dev/stdin", 0).inode == status_of("a", 0).inode);
    CHECK(status_of("/proc/self/exe", 0).inode == status_of(arguments[0], 0).inode);
}

CASE(limit_on_descriptors) {
    uint32_t limit[2] = {5, 5};
    CHECK(sys(SETRLIMIT, 7, limit) == 0);
    CHECK(sys(DUP, 1) == 3 && sys(DUP, 1) == 4 && sys(DUP, 1) == -EMFILE);
}

CASE(pipes_and_polling) {
    int ends[2];
    char byte;
    CHECK(sys(PIPE2, ends, O_NONBLOCK) == 0 && sys(READ, ends[0], &byte, 1) == -EAGAIN);
    struct {
        int file;
        short wanted, got;
    } files[] = {{ends[0], POLLIN}, {ends[1], POLLOUT}, {99, POLLIN}, {-1, POLLIN}};
    int32_t brief[2] = {0, 2 * MILLISECOND};
    int64_t before = now();
    CHECK(sys(PPOLL, files, 1, brief) == 0 && now() - before >= 2 * MILLISECOND);
    CHECK(sys(PPOLL, files, 4) == 2 && files[0].got == 0 && files[1].got == POLLOUT && files[2].got == 0x20);
    int waiting;
    CHECK(write(ends[1], "ab", 2) == 2 && sys(IOCTL, ends[0], 0x541b, &waiting) == 0 && waiting == 2);
    uint32_t both = 1 << ends[0] | 1 << ends[1], readable = both, writable = both, closed = 1 << 20;
    CHECK(sys(PSELECT, 32, &readable, &writable) == 2 && readable == 1U << ends[0] && writable == 1U << ends[1]);
    CHECK(sys(PSELECT, 32, &closed) == -EBADF);
    uint16_t window[4];
    CHECK(sys(IOCTL, ends[0], 0x5413, window) == -ENOTTY);
}

CASE(special_files) {
    uint64_t count = 5;
    char text[4];
    int counter = sys(EVENTFD2, 2, 0), memory = sys(MEMFD_CREATE, "name", 0);
    CHECK(write(counter, &count, 8) == 8 && sys(READ, counter, &count, 8) == 8 && count == 7);
    int64_t offset = 1;
    CHECK(sys(SENDFILE, memory, create("a", "abcd", 4), &offset, 2) == 2 && offset == 3);
    CHECK(sys(PREAD, memory, text, 4) == 2 && same(text, "bc", 2));
    int ends[2], source = sys(OPENAT, HERE, "a");
    CHECK(sys(PIPE2, ends) == 0 && sys(SENDFILE, ends[0], source, 0, 3) == -EBADF);
    CHECK(sys(SENDFILE, ends[1], source, 0, 3) == 3 && sys(READ, source, text, 4) == 1 && text[0] == 'd');
}

CASE(system_facts) {
    char name[6][65], thread_name[16];
    uint32_t processors, limit[2];
    CHECK(sys(UNAME, name) == 0 && equal(name[0], "Linux") && equal(name[4], "hexagon"));
    CHECK(sys(GETAFFINITY, 0, 4, &processors) == 4 && processors);
    CHECK(sys(GETRLIMIT, 3, limit) == 0 && limit[0] == 8 << 20);
    CHECK(sys(PRCTL, 15, "a name that is too long") == 0 && sys(PRCTL, 16, thread_name) == 0);
    CHECK(equal(thread_name, "a name that is "));
}

CASE(bad_pointers) {
    int file = create("a", "data", 4), directory = sys(OPENAT, HERE, ".");
    int reader = sys(OPENAT, HERE, "a");
    uint32_t piece[] = {BAD, 4};
    const long calls[][7] = {
        {READ, reader, BAD, 4},
        {READ, reader, (long)"read-only", 4},
        {WRITE, file, BAD, 4},
        {WRITE, file, -2, 4},
        {READV, reader, BAD, 1},
        {WRITEV, file, (long)piece, 1},
        {PREAD, file, BAD, 4},
        {LLSEEK, file, 0, 0, BAD},
        {OPENAT, HERE, BAD},
        {MKDIRAT, HERE, 0},
        {RENAMEAT, HERE, (long)"a", HERE, BAD},
        {FSTAT, file, BAD},
        {STATX, HERE, (long)"a", 0, 0, BAD},
        {STATFS, (long)".", 88, BAD},
        {UTIMENSAT, HERE, (long)"a", BAD},
        {GETDENTS, directory, BAD, 256},
        {GETCWD, BAD, 4096},
        {PIPE2, BAD},
        {PPOLL, BAD, 1},
        {PSELECT, 8, BAD},
        {FCNTL, file, 12, BAD},
        {IOCTL, file, 0x541b, BAD},
        {UNAME, BAD},
        {SYSINFO, BAD},
        {TIMES, BAD},
        {GETRUSAGE, 0, BAD},
        {GETRANDOM, BAD, 8},
        {PRLIMIT, 0, 7, BAD},
        {CLOCK_GETTIME, 0, BAD},
        {GETTIMEOFDAY, BAD},
        {NANOSLEEP, BAD},
        {SETITIMER, 0, BAD},
        {TIMER_CREATE, 0, BAD},
        {SIGACTION, SIGUSR1, BAD, 0, 8},
        {SIGPROCMASK, 0, BAD, 0, 8},
        {SIGSUSPEND, BAD, 8},
        {SIGTIMEDWAIT, BAD, 0, 0, 8},
        {SIGALTSTACK, BAD},
        {FUTEX, BAD, FUTEX_WAIT},
        {EXECVE, BAD},
        {EXECVE, (long)arguments[0], BAD},
    };
    for (const long (*call)[7] = calls; call < calls + sizeof calls / sizeof *calls; call++) {
        long result = sys((*call)[0], (*call)[1], (*call)[2], (*call)[3], (*call)[4], (*call)[5], (*call)[6]);
        if (result != -EFAULT) print_hex((*call)[0]);
        CHECK(result == -EFAULT);
    }
}

CASE(path_that_ends_with_its_page) {
    char *page = map_pages(2, PROT_RW, MAP_PRIVATE);
    CHECK(sys(MUNMAP, page + PAGE, PAGE) == 0);
    memset(page, '.', PAGE);
    CHECK(sys(OPENAT, HERE, page + PAGE - 1) == -EFAULT);
    page[PAGE - 1] = '\0';
    CHECK(sys(OPENAT, HERE, page + PAGE - 2) == 3 && sys(OPENAT, HERE, page) == -ENAMETOOLONG);
}

CASE(bad_lengths) {
    uint32_t words[4] = {0, 0x80000000};
    int32_t negative[2] = {-1, 0}, too_fine[2] = {0, 1000000000};
    CHECK(sys(WRITEV, 1, words, 1025) == -EINVAL && sys(WRITEV, 1, words, -1) == -EINVAL);
    words[0] = (uint32_t)words;
    CHECK(sys(WRITEV, 1, words, 1) == -EINVAL);
    CHECK(sys(PPOLL, words, -1) == -EINVAL && sys(PSELECT, -1) == -EINVAL);
    CHECK(sys(READLINKAT, HERE, ".", words, 0) == -EINVAL);
    CHECK(sys(NANOSLEEP, negative) == -EINVAL && sys(NANOSLEEP, too_fine) == -EINVAL);
    CHECK(sys(CLOCK_GETTIME, 99, words) == -EINVAL && sys(GETRLIMIT, 99, words) == -EINVAL);
    CHECK(sys(SIGPROCMASK, 0, words, 0, 4) == -EINVAL && sys(SIGACTION, 65, 0, words, 8) == -EINVAL);
    CHECK(sys(FUTEX, (char *)words + 1, FUTEX_WAIT) == -EINVAL);
}
