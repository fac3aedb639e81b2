// Pairs of sockets.
#include "tests/guests/linux/linux.h"

enum {
    SOCKETPAIR = 199,
    GETSOCKNAME = 204,
    SENDTO = 206,
    RECVFROM,
    SETSOCKOPT,
    GETSOCKOPT,
    SHUTDOWN,
    SENDMSG,
    RECVMSG
};
enum { STREAM = 1, DATAGRAMS = 2, PACKETS = 5, EISCONN = 106, EAFNOSUPPORT = 97 };
enum { PEEK = 2, CONTROL_CUT = 8, CUT = 0x20, DONT_WAIT = 0x40, WAIT_ALL = 0x100, NO_SIGNAL = 0x4000 };

typedef struct Message {
    void *name;
    uint32_t name_bytes;
    void *pieces;
    uint32_t piece_count;
    void *control;
    uint32_t control_bytes, flags;
} Message;

static int ends[2];
static char big[1 << 20], copy[1 << 20];

static void make_pair(int type) { CHECK(sys(SOCKETPAIR, 1, type, 0, ends) == 0); }

CASE(messages_stay_whole) {
    for (int type = DATAGRAMS; type <= PACKETS; type += PACKETS - DATAGRAMS) {
        make_pair(type);
        CHECK(write(ends[0], big, 10000) == 10000 && write(ends[0], "", 0) == 0 && write(ends[0], "abcde", 5) == 5);
        CHECK(sys(READ, ends[1], copy, sizeof copy) == 10000 && sys(READ, ends[1], copy, 9) == 0);
        CHECK(sys(RECVFROM, ends[1], copy, 2, PEEK | CUT) == 5);
        Message message = {.pieces = (uint32_t[]){(uint32_t)copy, 1, (uint32_t)copy + 8, 2}, .piece_count = 2};
        CHECK(sys(RECVMSG, ends[1], &message, CUT) == 5 && message.flags == CUT && same(copy + 8, "bc", 3));
        CHECK(sys(RECVFROM, ends[1], copy, 9, DONT_WAIT) == -EAGAIN);
    }
}

static void send_much(Thread *unused) { CHECK(sys(SENDTO, ends[0], big, sizeof big) == sizeof big); }

CASE(a_stream_waits_for_room_and_for_all) {
    Thread thread;
    for (unsigned i = 0; i < sizeof big; i += 1001) big[i] = (char)i;
    make_pair(STREAM);
    start(&thread, send_much);
    Message message = {.pieces = (uint32_t[]){(uint32_t)copy, 7, (uint32_t)copy + 7, sizeof copy - 7},
                       .piece_count = 2};
    CHECK(sys(RECVMSG, ends[1], &message, WAIT_ALL) == sizeof copy && same(big, copy, sizeof big));
}

CASE(shutting_down) {
    make_pair(STREAM);
    CHECK(sys(SHUTDOWN, ends[0], 1) == 0 && sys(READ, ends[1], copy, 1) == 0);
    CHECK(sys(SENDTO, ends[0], "x", 1, NO_SIGNAL) == -EPIPE);
    int child = fork();
    if (!child) exit(sys(SENDTO, ends[0], "x", 1, 0));
    CHECK(wait_status(child) == SIGPIPE);
}

CASE(passing_a_descriptor) {
    int control[4] = {16, 1, 1, create("a", "abc", 3)};
    Message message = {0, 0, (uint32_t[]){(uint32_t)copy, 1}, 1, control, sizeof control};
    make_pair(STREAM);
    CHECK(sys(SENDMSG, ends[0], &message, 0) == 1 && sys(SENDMSG, ends[0], &message, 0) == 1);
    sys(CLOSE, control[3]);
    CHECK(sys(SENDMSG, ends[0], &message, 0) == -EBADF);
    control[0] = control[3] = 0;
    CHECK(sys(RECVMSG, ends[1], &message, 0) == 1 && message.control_bytes == 16 && control[0] == 16);
    CHECK(sys(PREAD, control[3], copy, 9, 0, 0, 0) == 3 && same(copy, "abc", 3));
    message.control_bytes = 12;
    CHECK(sys(RECVMSG, ends[1], &message, 0) == 1 && message.control_bytes == 0 && message.flags == CONTROL_CUT);
}

CASE(options_and_timeouts) {
    int value[3], size = sizeof value;
    make_pair(PACKETS);
    CHECK(sys(GETSOCKOPT, ends[0], 1, 3, value, &size) == 0 && size == 4 && *value == PACKETS);
    size = sizeof value;
    CHECK(sys(GETSOCKOPT, ends[0], 1, 17, value, &size) == 0 && *value == sys(GETPID));
    CHECK(sys(GETSOCKNAME, ends[0], value, &size) == 0 && size == 2 && (short)*value == 1);
    value[0] = 0, value[1] = 20000;
    int64_t began = now();
    CHECK(sys(SETSOCKOPT, ends[0], 1, 20, value, 8) == 0 && sys(READ, ends[0], copy, 1) == -EAGAIN);
    CHECK(now() - began >= 20 * MILLISECOND);
}

CASE(there_are_no_addresses) {
    CHECK(sys(SOCKETPAIR, 2, STREAM, 0, ends) == -EAFNOSUPPORT);
    make_pair(STREAM);
    CHECK(sys(SENDTO, ends[0], "x", 1, 0, "\1\0a", 4) == -EISCONN);
}
