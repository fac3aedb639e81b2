// Whatever a remote debugger sends, each packet must get one well-formed reply, and the session a true exit status.
// The input is a byte that picks the program, and then a line for each packet. A line that starts with "~" is sent as
// it is, and one that starts with "!" is a command for `monitor`. The connection is a pair of sockets within this
// process.
#include "tests/fuzz/grammar.h"
#include "tests/fuzz/harness.h"
#include "tests/fuzz/require.h"
#include "debugger/debugger.h"
#include "debugger/gdb/connection.h"
#include "sim/machine.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

static Grammar grammar = {
    ['L'] = "?`g`G%V`p%N`P%N=%W`P29=%W`P%N=%V%V%V%V`P64=%W%W%W%W`m%A,%N`M%A,4:%W`M%A,%N:%W`qMemoryRegionInfo:%A`"
            "Z%K,%A,%N`z%K,%A,%N`Z0,%A,4`c`s`s`C%N`S%N`bc`bs`vCont?`vCont;%C`vCont;%C;%C`Hg%T`Hc%T`T%T`qC`qSupported:x`"
            "qOffsets`qfThreadInfo`qThreadStopInfo%T`qXfer:features:read:target.xml:%N,%N`QStartNoAckMode`qRcmd,%W`"
            "qXfer:auxv:read::%N,%N`qXfer:libraries-svr4:read::%N,%N`!%M`!%M`~%R`D`k",
    ['M'] =
        "break main`tbreak add`watch total`rwatch r0`bt`x/9999x $sp`set r0 = 1`set pc = 0`set $modectl = 3`step`delete`"
        "info registers`thread 1`up`bt full`ptype square`follow-fork-mode child`disassemble",
    ['R'] = "-`+`\3`$`#`$g#00`$g#67`$m0",
    ['C'] = "c`s`s:%T`c:%T`S05:%T`t",
    ['T'] = "1`2`3`0`-1`ffffffff",
    ['K'] = "0`1`2`3`4`5",
    ['N'] = "4`0`1`8`1d`29`44`45`64`68`6e`7a`87`88`1000`2000`2001`1000000`ffffffff`100000000",
    ['A'] = "%N`%H%H0`%H%H%H`1%H%H%H`20%H%H0`30%H%H%H`fffffffe",
    ['W'] = "00000000`ffffffff`%H0%H%H0200`%H%H%H%H%H%H%H%H",
    ['V'] = "%W%W%W%W%W%W%W%W",
    ['H'] = "0`1`2`3`4`5`6`7`8`9`a`b`c`d`e`f",
};

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    return mutate_lines(grammar, data, size, room, seed);
}

static int sockets[2]; // the stub's and the debugger's
static unsigned replies_due;

static uint8_t checksum(const char *text, size_t size) {
    uint8_t sum = 0;
    while (size) sum += text[--size];
    return sum;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
bool __real_connection_receive(Connection *connection, char *packet);
void __real_connection_send(Connection *connection, const char *text, size_t size);

bool __wrap_connection_accept(Connection *connection, Host *host, uint16_t port, Urgency *must_end) {
    (void)port;
    *connection =
        (Connection){.socket = sockets[0], .acknowledges = true, .host = host, .must_end = must_end, .wake = -1};
    return true;
}

// All packets are sent beforehand, and the watcher would take them for noise.
void __wrap_connection_watch(Connection *connection) { (void)connection; }
void __wrap_connection_unwatch(Connection *connection) { (void)connection; }

bool __wrap_connection_receive(Connection *connection, char *packet) {
    REQUIRE(replies_due == 0);
    return replies_due = __real_connection_receive(connection, packet);
}

void __wrap_connection_send(Connection *connection, const char *text, size_t size) {
    static char frame[1 << 16];
    while (read(sockets[1], frame, sizeof frame) > 0) continue;
    __real_connection_send(connection, text, size);
    REQUIRE(read(sockets[1], frame, sizeof frame) == (ssize_t)size + 4);
    frame[size + 4] = '\0';
    REQUIRE(*frame == '$' && frame[size + 1] == '#');
    bool is_binary = frame[1] == 'm' || frame[1] == 'l';
    for (size_t i = 1; i <= size; i++) {
        if (is_binary && frame[i] == '}')
            REQUIRE(++i <= size && strchr("$#*}", frame[i] ^ 0x20));
        else
            REQUIRE(frame[i] ? !strchr("$#*}", frame[i]) : is_binary);
    }
    REQUIRE(strtoul(frame + size + 2, NULL, 16) == checksum(frame + 1, size));
    bool is_for_console = frame[1] == 'O' && frame[2] != 'K';
    if (!is_for_console) REQUIRE(replies_due-- == 1);
}
// NOLINTEND(bugprone-reserved-identifier)

static void send_line(const char *line, FILE *out) {
    static char packet[1 << 16];
    char *end = stpcpy(packet, *line == '!' ? "qRcmd," : line);
    for (const char *next = line + 1; *line == '!' && *next; next++) end += sprintf(end, "%02x", (uint8_t)*next);
    if (*line == '~')
        fputs(line + 1, out);
    else
        fprintf(out, "$%s#%02x", packet, checksum(packet, end - packet));
}

static bool never(void) { return false; }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0 || size > MAX_PACKET_BYTES) return 0;
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, sockets) == 0);
    char *lines = strndup((const char *)data + 1, size - 1);
    FILE *out = fdopen(fcntl(sockets[1], F_DUPFD, 0), "w");
    REQUIRE(lines && out);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) send_line(line, out);
    fclose(out);
    free(lines);
    shutdown(sockets[1], SHUT_WR);

    Machine *machine = harmless_guest(data[0]);
    int status = debug_remotely(machine, &(DebugOptions){.packet = data[0] / 16 * 20, .must_end = never});
    REQUIRE(replies_due == 0 && (status == DEBUGGER_LEFT || status == FAILURE_SIMULATOR || status == 137));
    machine_destroy(machine);
    close(sockets[1]);
    return 0;
}
