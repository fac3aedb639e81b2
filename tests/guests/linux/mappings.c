#include "tests/guests/linux/linux.h"

static bool is_readable(const void *address) {
    static int ends[2];
    if (!ends[1]) CHECK(sys(PIPE2, ends) == 0);
    return write(ends[1], address, 1) == 1;
}

static char *map_file(int file, int pages, int protection, int flags, int offset) {
    return (char *)sys(MMAP, 0, pages * PAGE, protection, flags, file, offset / 4096);
}

CASE(program_break) {
    char *start = (char *)sys(BRK, 0), *end = start + 3 * PAGE;
    CHECK((char *)sys(BRK, end) == end && end[-1] == 0);
    end[-1] = 1;
    CHECK((char *)sys(BRK, start) == start && !is_readable(end - 1));
    CHECK((char *)sys(BRK, end) == end && end[-1] == 0);
    CHECK((char *)sys(BRK, 1) == end && (char *)sys(BRK, -1) == end);
}

CASE(anonymous) {
    char *area = map_pages(3, PROT_RW, MAP_PRIVATE);
    area[0] = area[PAGE] = area[2 * PAGE] = 1;
    CHECK(sys(MUNMAP, area + PAGE, 1) == 0 && !is_readable(area + 2 * PAGE - 1) && is_readable(area + 2 * PAGE));
    CHECK(sys(MMAP, area, PAGE, PROT_RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1) == -EEXIST);
    CHECK(sys(MPROTECT, area, 3 * PAGE, PROT_RW) == -ENOMEM);
    CHECK((char *)sys(MMAP, area, 2 * PAGE, PROT_RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1) == area);
    CHECK(area[0] == 0 && area[PAGE] == 0 && area[2 * PAGE] == 1);
    CHECK(sys(MPROTECT, area + 2 * PAGE, PAGE, 0) == 0 && !is_readable(area + 2 * PAGE));
    CHECK(sys(MPROTECT, area + 2 * PAGE, PAGE, PROT_RW) == 0 && area[2 * PAGE] == 1);
    CHECK(sys(MADVISE, area + 2 * PAGE, PAGE, 4) == 0 && area[2 * PAGE] == 0);
    char resident = 0;
    CHECK(sys(MINCORE, area, 1, &resident) == 0 && sys(MINCORE, area, 1, BAD) == -EFAULT);
}

CASE(gigabytes_on_demand) {
    char *area = map_pages(0x7000, PROT_RW, MAP_PRIVATE);
    area[0x6fffffff] = 1;
    CHECK(area[0] == 0 && sys(MMAP, 0, 0xf0000000, PROT_RW, MAP_PRIVATE | MAP_ANONYMOUS, -1) == -ENOMEM);
}

CASE(bad_ranges) {
    char *area = map_pages(1, PROT_RW, MAP_PRIVATE);
    CHECK(sys(MMAP, 0, 0, PROT_RW, MAP_PRIVATE | MAP_ANONYMOUS, -1) == -EINVAL);
    CHECK(sys(MMAP, 0, -1, PROT_RW, MAP_PRIVATE | MAP_ANONYMOUS, -1) == -ENOMEM);
    CHECK(sys(MMAP, 0, 1, PROT_RW, MAP_ANONYMOUS, -1) == -EINVAL &&
          sys(MMAP, 0, 1, PROT_RW, MAP_PRIVATE, 77) == -EBADF);
    CHECK(sys(MMAP, area + 1, 1, PROT_RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1) == -EINVAL);
    CHECK(sys(MUNMAP, area + 1, 1) == -EINVAL && sys(MUNMAP, area, 0) == -EINVAL && sys(MUNMAP, area, -1) == -EINVAL);
    CHECK(sys(MPROTECT, area + 1, 1, 0) == -EINVAL && sys(MPROTECT, area, 1, 0x1000) == -EINVAL);
    CHECK(sys(MSYNC, area, 1, 5) == -EINVAL && sys(MREMAP, area, PAGE, 0, 1) == -EINVAL);
    CHECK(sys(MUNMAP, area, 1) == 0 && sys(MREMAP, area, PAGE, 2 * PAGE, 1) == -EFAULT);
}

CASE(remapping) {
    char *area = map_pages(3, PROT_RW, MAP_PRIVATE);
    area[5] = 7;
    CHECK(sys(MPROTECT, area + PAGE, PAGE, 0) == 0 && sys(MREMAP, area, PAGE, 2 * PAGE, 0) == -ENOMEM);
    char *moved = (char *)sys(MREMAP, area, PAGE, 4 * PAGE, 1);
    CHECK(moved != area && moved[5] == 7 && moved[4 * PAGE - 1] == 0 && !is_readable(area));
    CHECK((char *)sys(MREMAP, moved, 4 * PAGE, PAGE, 0) == moved && !is_readable(moved + PAGE));
    CHECK((char *)sys(MREMAP, moved, PAGE, 2 * PAGE, 0) == moved && moved[PAGE] == 0);
    CHECK((char *)sys(MREMAP, moved, PAGE, PAGE, 3, area) == area && area[5] == 7);
}

CASE(private_file) {
    int file = create("a", "first", 5);
    char byte;
    CHECK(sys(PWRITE, file, "second", 6, 0, PAGE) == 6);
    char *area = map_file(file, 1, PROT_RW, MAP_PRIVATE, PAGE);
    CHECK(equal(area, "second"));
    area[0] = 'S';
    CHECK(sys(PREAD, file, &byte, 1, 0, PAGE) == 1 && byte == 's');
}

static volatile int bus_errors;

// Skips the packet, which is one word.
static void count_bus_error(int signal, SignalInfo *info, Context *context) {
    bus_errors += info->code == 2;
    context->pc += 4;
}

static bool is_past_the_end(const char *address) {
    int before = bus_errors;
    handle(SIGBUS, count_bus_error, 0);
    __asm__ volatile("r1 = memb(%0+#0)" : : "r"(address) : "r1", "memory");
    return bus_errors > before;
}

CASE(private_file_ends_with_its_last_page) {
    int file = create("a", "first", 5);
    char *area = map_file(file, 3, PROT_READ, MAP_PRIVATE, 0);
    CHECK(area[PAGE - 1] == 0 && is_past_the_end(area + PAGE) && !is_readable(area + PAGE));
    CHECK(sys(MPROTECT, area, 3 * PAGE, PROT_RW) == 0 && is_past_the_end(area + 3 * PAGE - 1));
    CHECK(sys(PWRITE, file, "second", 6, 0, PAGE) == 6 && equal(area + PAGE, "second") &&
          is_past_the_end(area + 2 * PAGE));
    CHECK(sys(PWRITE, file, "third", 5, 0, 2 * PAGE) == 5 && is_readable(area + 2 * PAGE));
    area[0] = area[PAGE] = '!';
    CHECK(sys(TRUNCATE, "a", 0, 5, 0) == 0 && is_past_the_end(area + PAGE) && equal(area, "!irst"));
    CHECK(sys(OPENAT, HERE, "a", O_WRONLY | 01000) >= 0 && is_past_the_end(area));
}

CASE(private_file_grows_by_remapping) {
    int file = create("a", "first", 5);
    CHECK(sys(PWRITE, file, "second", 6, 0, PAGE) == 6 && sys(PWRITE, file, "third", 5, 0, 2 * PAGE) == 5);
    char *area = map_file(file, 1, PROT_RW, MAP_PRIVATE, 0);
    area[0] = 'F';
    CHECK(sys(CLOSE, file) == 0 && (char *)sys(MREMAP, area, PAGE, 2 * PAGE, 0) == area &&
          equal(area + PAGE, "second"));
    char *moved = map_pages(4, PROT_RW, MAP_PRIVATE);
    CHECK((char *)sys(MREMAP, area, 2 * PAGE, 4 * PAGE, 3, moved) == moved && equal(moved, "First"));
    CHECK(equal(moved + 2 * PAGE, "third") && is_past_the_end(moved + 3 * PAGE));
    CHECK(sys(MADVISE, moved, PAGE, 4) == 0 && equal(moved, "first"));
}

CASE(discarded_page_has_the_bytes_of_its_file) {
    static _Alignas(PAGE) volatile char data[PAGE] = "data";
    int file = create("a", "first", 5);
    CHECK(sys(PWRITE, file, "second", 6, 0, PAGE) == 6);
    char *area = map_file(file, 2, PROT_RW, MAP_PRIVATE, 0);
    area[0] = area[PAGE] = area[2 * PAGE - 1] = data[0] = '!';
    CHECK(sys(CLOSE, file) == 0 && sys(UNLINKAT, HERE, "a", 0) == 0 && sys(MADVISE, area + PAGE, PAGE, 4) == 0);
    CHECK(equal(area, "!irst") && equal(area + PAGE, "second") && area[2 * PAGE - 1] == 0);
    CHECK(sys(MADVISE, data, PAGE, 4) == 0 && data[0] == 'd');
}

static long try_pages(int count, int protection) {
    return sys(MMAP, 0, count * PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

CASE(limit_on_address_space) {
    CHECK(sys(SETRLIMIT, 9, ((uint32_t[]){100 * PAGE, -1})) == 0);
    char *area = map_pages(60, 0, MAP_PRIVATE);
    long end = sys(BRK, 0);
    CHECK(try_pages(40, 0) == -ENOMEM && sys(BRK, end + 40 * PAGE) == end &&
          sys(MREMAP, area, 60 * PAGE, 100 * PAGE, 1) == -ENOMEM);
    CHECK((char *)sys(MMAP, area, 60 * PAGE, PROT_RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1) == area);
    CHECK(sys(MUNMAP, area, 60 * PAGE) == 0 && try_pages(80, PROT_RW) % PAGE == 0);
}

CASE(limit_on_data) {
    CHECK(sys(SETRLIMIT, 2, ((uint32_t[]){100 * PAGE, 100 * PAGE})) == 0);
    char *area = map_pages(200, PROT_READ, MAP_PRIVATE);
    CHECK(try_pages(100, PROT_RW) == -ENOMEM && sys(MPROTECT, area, 100 * PAGE, PROT_RW) == -ENOMEM);
    CHECK(sys(MPROTECT, area, 80 * PAGE, PROT_RW) == 0 && map_pages(200, PROT_RW, MAP_SHARED));
}

CASE(shared_file) {
    int file = create("a", "first", 5), reader = sys(OPENAT, HERE, "a");
    char *one = map_file(file, 1, PROT_RW, MAP_SHARED, 0), *other = map_file(reader, 1, PROT_READ, MAP_SHARED, 0), byte;
    *(volatile char *)one = 'F';
    CHECK(sys(MSYNC, one, 5, 4) == 0 && equal(other, "First") && sys(PREAD, file, &byte, 1) == 1 && byte == 'F');
    CHECK(sys(PWRITE, file, "a", 1, 0, 1) == 1 && equal(one, "Farst"));
    CHECK((long)map_file(reader, 1, PROT_RW, MAP_SHARED, 0) == -EACCES && sys(MPROTECT, other, 1, PROT_RW) == -EACCES);
    CHECK(sys(PWRITE, file, "more", 4, 0, PAGE) == 4);
    one = (char *)sys(MREMAP, one, PAGE, 2 * PAGE, 1);
    CHECK(equal(one, "Farst") && equal(one + PAGE, "more"));
    CHECK((char *)sys(MMAP, other, PAGE, PROT_RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1) == other && !other[0]);
    other[0] = 'x';
    CHECK(sys(PREAD, file, &byte, 1) == 1 && byte == 'F');
}

static void exit_on_bus_error(int signal, SignalInfo *info, Context *context) { exit(info->code != 2); }

CASE(shared_file_that_shrinks) {
    int file = create("a", "first", 5);
    volatile char *area = map_file(file, 1, PROT_RW, MAP_SHARED, 0);
    handle(SIGBUS, exit_on_bus_error, 0);
    CHECK(area[0] == 'f' && sys(FTRUNCATE, file, 0, 0, 0) == 0);
    exit(2 + area[0]);
}

CASE(shared_file_that_another_process_shrinks) {
    int file = create("a", "first", 5);
    volatile char *area = map_file(file, 1, PROT_RW, MAP_SHARED, 0);
    handle(SIGBUS, exit_on_bus_error, 0);
    CHECK(area[0] == 'f');
    int child = fork();
    if (child == 0) exit(sys(FTRUNCATE, file, 0, 0, 0));
    CHECK(wait_status(child) == 0);
    for (;;) (void)area[0];
}

CASE(code_written_at_run_time) {
    uint32_t *code = (uint32_t *)map_pages(1, PROT_ALL, MAP_PRIVATE);
    for (uint32_t value = 1; value < 4; value++) {
        uint32_t words[] = {0x7800c000 | value << 5, 0x529fc000}; // { r0 = #value } { jumpr r31 }
        int file = sys(MEMFD_CREATE, "code", 0);
        CHECK(write(file, words, sizeof words) == sizeof words && sys(PREAD, file, code, 8) == 8);
        CHECK(((uint32_t (*)(void))code)() == value);
    }
}
