// Each semihosting call and its failure. It runs in a folder that holds `given`, with "xyz" as its input.
#include "tests/guests/standalone/probe.h"

enum { EPERM = 1, ENOENT = 2, E2BIG = 7, EBADF = 9, EFAULT = 14, EEXIST = 17, ENOTDIR = 20, EINVAL = 22, ERANGE = 34 };
enum { ENAMETOOLONG = 36, ENOSYS = 38, ENOTEMPTY = 39 };

#define WORD(pointer) (uint32_t)(pointer)
#define NAME(text) WORD(text), sizeof text - 1
#define CALL(number, ...) semihost(number, WORD(((uint32_t[]){__VA_ARGS__})), 0)
#define FAILS_WITH(call, result, error)                  \
    ({                                                   \
        uint64_t both_ = (call);                         \
        EQUAL(both_, result), EQUAL(both_ >> 32, error); \
    })
#define FAILS(call, error) FAILS_WITH(call, -1, error)

static char buffer[5000];

static bool same(const char *a, const char *b) {
    while (*a && *a == *b) a++, b++;
    return *a == *b;
}

static void console(void) {
    semihost(0x03, WORD("a"), 0), semihost(0x04, WORD("bc"), 0), semihost(0x43, 'd', 0);
    EQUAL(CALL(0x02, 1), 0);
    EQUAL(CALL(0x05, 1, NAME("e\n")), 0), EQUAL(CALL(0x05, 2, NAME("to stderr\n")), 0);
    EQUAL(semihost(0x07, 0, 0), 'x');
    EQUAL(CALL(0x06, 0, WORD(buffer), 10), 8), CHECK(same(buffer, "yz"));
    EQUAL(semihost(0x07, 0, 0), -1);
    EQUAL(CALL(0x09, 1), 0), FAILS_WITH(CALL(0x09, 50), 0, EBADF);
}

// Starts from "12", opens it in that mode, writes "x", and reads from the start.
static void try_mode(uint32_t mode, bool writes, bool reads, const char *content) {
    uint32_t file = CALL(0x01, WORD("mode"), 4, 4);
    CALL(0x05, file, NAME("12")), CALL(0x02, file);
    file = CALL(0x01, WORD("mode"), mode, 4);
    EQUAL(CALL(0x05, file, NAME("x")), writes ? 0 : 1);
    CALL(0x0a, file, 0);
    EQUAL(CALL(0x06, file, WORD(buffer), 1), reads ? 0 : 1);
    CALL(0x02, file);
    file = CALL(0x01, WORD("mode"), 0, 4);
    memset(buffer, 0, 10);
    CALL(0x06, file, WORD(buffer), 9), CALL(0x02, file);
    CHECK(same(buffer, content));
}

static void modes(void) {
    for (uint32_t binary = 0; binary < 2; binary++) {
        try_mode(0 + binary, false, true, "12"), try_mode(2 + binary, true, true, "x2");
        try_mode(4 + binary, true, false, "x"), try_mode(6 + binary, true, true, "x");
        try_mode(8 + binary, true, false, "12x"), try_mode(10 + binary, true, true, "12x");
    }
    for (uint32_t mode = 0; mode <= 13; mode++) {
        uint32_t file = CALL(0x01, WORD("fresh"), mode, 5);
        CALL(0x02, file);
        EQUAL(CALL(0x0e, NAME("fresh")), mode < 4 ? -1 : 0);
    }
    try_mode(12, true, true, "x2");
    FAILS(CALL(0x01, WORD("mode"), 13, 4), EEXIST), FAILS(CALL(0x01, WORD("mode"), 14, 4), EINVAL);
    FAILS(CALL(0x01, WORD("absent"), 2, 6), ENOENT), EQUAL(semihost(0x13, 0, 0), ENOENT);
    memset(buffer, 'n', sizeof buffer);
    FAILS(CALL(0x01, WORD(buffer), 0, sizeof buffer), ENAMETOOLONG);
}

static void open_files(void) {
    uint32_t file = CALL(0x01, WORD("made, and more"), 13, 4), status[15] = {[14] = 99};
    EQUAL(CALL(0x05, file, NAME("0123456789")), 0), EQUAL(CALL(0x0c, file), 10);
    EQUAL(CALL(0x0a, file, 7), 7), EQUAL(CALL(0x100, file), 7), FAILS(CALL(0x0a, file, -1), EINVAL);
    EQUAL(CALL(0x06, file, WORD(buffer), 5), 2), EQUAL(buffer[2], '9'), EQUAL(CALL(0x06, file, WORD(buffer), 5), 5);
    EQUAL(CALL(0x186, file, 6, 0), 0), FAILS(CALL(0x186, file, 0, 1U << 31), EINVAL);
    EQUAL(CALL(0x101, file, WORD(status)), 0), EQUAL(status[4], 0100644), EQUAL(status[8], 6), EQUAL(status[14], 99);
    FAILS_WITH(CALL(0x05, file, 0xfffffff0, 32), 32, EFAULT), FAILS(CALL(0x101, file, 0xfffffff0), EFAULT);
    FAILS(semihost(0x05, 0xfffffffc, 0), EFAULT);
    EQUAL(CALL(0x02, file), 0);
    FAILS_WITH(CALL(0x05, file, WORD(buffer), 9), 9, EBADF), FAILS_WITH(CALL(0x06, file, WORD(buffer), 16), 16, EBADF);
    static const uint16_t on_files[] = {0x02, 0x0a, 0x0c, 0x100, 0x101, 0x186};
    for (unsigned i = 0; i < sizeof on_files / sizeof *on_files; i++)
        FAILS(CALL(on_files[i], file, WORD(buffer), 0), EBADF);
}

static void names(void) {
    uint32_t status[14];
    EQUAL(CALL(0x103, WORD("given"), WORD(status)), 0), FAILS(CALL(0x103, WORD("absent"), WORD(status)), ENOENT);
    printf("inode %u links %u size %u times %u %u\n", status[2], status[5], status[8], status[10], status[11]);
    EQUAL(CALL(0x105, WORD("given"), 4), 0), FAILS(CALL(0x105, WORD("absent"), 0), ENOENT);
    EQUAL(CALL(0x0f, NAME("made"), NAME("kept")), 0), FAILS(CALL(0x0f, NAME("made"), NAME("kept")), ENOENT);
    EQUAL(CALL(0x0e, NAME("mode")), 0), FAILS(CALL(0x0e, NAME("mode")), ENOENT);
    EQUAL(CALL(0x104, WORD(buffer), sizeof buffer), buffer), FAILS_WITH(CALL(0x104, WORD(buffer), 1), 0, ERANGE);
    printf("%s\n", buffer);
    EQUAL(CALL(0x0d, WORD(buffer), 1, 99), 0), EQUAL(CALL(0x0d, WORD(buffer + 100), 2, 99), 0);
    CHECK(!same(buffer, buffer + 100)), FAILS(CALL(0x105, WORD(buffer), 0), ENOENT);
    FAILS(CALL(0x0d, WORD(buffer), 1, 2), ERANGE);
}

static void directories(void) {
    EQUAL(semihost(0x183, WORD("folder"), 0700), 0), FAILS(semihost(0x183, WORD("folder"), 0700), EEXIST);
    CALL(0x02, CALL(0x01, WORD("folder/inside"), 4, 13));
    FAILS_WITH(semihost(0x180, WORD("given"), 0), 0, ENOTDIR);
    uint32_t folder = semihost(0x180, WORD("folder"), 0), found = 0;
    for (int i = 0; i < 3; i++) {
        EQUAL(semihost(0x182, folder, WORD(buffer)), buffer);
        found |= same(buffer + 4, ".") | same(buffer + 4, "..") << 1 | same(buffer + 4, "inside") << 2;
    }
    EQUAL(found, 7), FAILS_WITH(semihost(0x182, folder, WORD(buffer)), 0, 0);
    EQUAL(semihost(0x181, folder, 0), 0), FAILS(semihost(0x181, folder, 0), EBADF);
    FAILS_WITH(semihost(0x182, folder, WORD(buffer)), 0, EBADF);
    FAILS(semihost(0x184, WORD("folder"), 0), ENOTEMPTY);
    CALL(0x0e, NAME("folder/inside"));
    EQUAL(semihost(0x184, WORD("folder"), 0), 0);
}

// What a counter gains over a call, one packet of two instructions, and a packet of one.
static uint32_t gain(uint32_t number) {
    uint32_t first, second;
    __asm__ volatile("r0 = %2; trap0(#0); { %0 = r0; r0 = %2 }; nop; trap0(#0); %1 = r0"
                     : "=&r"(first), "=&r"(second)
                     : "r"(number)
                     : "r0", "r1");
    return second - first;
}

static void the_run(void) {
    EQUAL(CALL(0x15, WORD(buffer), sizeof buffer), 0), FAILS(CALL(0x15, WORD(buffer), 3), E2BIG);
    uint64_t seconds, microseconds = -1;
    EQUAL(CALL(0x107, WORD(&seconds), WORD(&microseconds)), 0), CHECK(microseconds < 1000000);
    FAILS(CALL(0x107, 0xfffffffc, WORD(&microseconds)), EFAULT);
    printf("%s\n%llu %u\n", buffer, seconds, (uint32_t)semihost(0x11, 0, 0));
    CHECK((uint32_t)semihost(0x10, 0, 0) - 1 < 6000);
    EQUAL(gain(0x52), 6), EQUAL(gain(0x40), 3), EQUAL(gain(0x44), 3), EQUAL(gain(0x47), 4);
    uint32_t heap[4] = {1, 2, 3, 4};
    CALL(0x16, WORD(heap));
    EQUAL(heap[0] + heap[1] + heap[2] + heap[3], 10), EQUAL(CALL(0x08, 0), 0);
    static const uint8_t accepted[] = {0x41, 0x42, 0x48, 0x4a};
    for (int i = 0; i < 4; i++) CHECK(semihost(accepted[i], 5, 0) == (5ULL << 32 | accepted[i]));
    FAILS(CALL(0x12, NAME("touch ran")), EPERM);
    for (int i = 0; i < 2; i++) FAILS(semihost(0x75, 0, 0), ENOSYS);
    semihost(0xcd, 0, 0);
}

int main(void) {
    console();
    modes();
    open_files();
    names();
    directories();
    the_run();
    return 42;
}
