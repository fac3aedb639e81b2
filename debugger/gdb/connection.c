#include "debugger/gdb/connection.h"

#include "debugger/gdb/peer.h"
#include "debugger/control/front_end.h"
#include "base/allocate.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { INTERRUPT = 3 };

static void accept_same_user(Connection *connection, int listener) {
    while (await_input(listener, connection->must_end)) {
        connection->socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        if (connection->socket < 0) return;
        Peer peer = peer_of(connection->socket);
        connection->ended = peer == PEER_GONE;
        if (peer != PEER_STRANGER) return;
        fputs("hexsim: refused a connection that /proc/net/tcp does not list as this user's; still waiting\n", stderr);
        close(connection->socket);
        connection->socket = -1;
    }
}

bool connection_accept(Connection *connection, Host *host, uint16_t port, Urgency *must_end) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr *generic = (struct sockaddr *)&address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), on = 1;
    *connection = (Connection){
        .socket = -1, .acknowledges = true, .host = host, .must_end = must_end, .wake = eventfd(0, EFD_CLOEXEC)};
    if (listener >= 0 && connection->wake >= 0 && !setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) &&
        !bind(listener, generic, sizeof address) && !listen(listener, SOMAXCONN) &&
        !getsockname(listener, generic, &(socklen_t){sizeof address})) {
        fprintf(stderr, "hexsim: waiting for a debugger on 127.0.0.1:%u\n", ntohs(address.sin_port));
        accept_same_user(connection, listener);
    }
    if (connection->socket < 0 && !must_end())
        fprintf(stderr, "hexsim: cannot wait for a debugger on port %u: %s\n", port, strerror(errno));
    if (connection->socket >= 0) setsockopt(connection->socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    close(listener);
    return connection->socket >= 0;
}

void connection_close(Connection *connection) {
    close(connection->socket);
    close(connection->wake);
    free(connection->sent);
}

static void send_all(const Connection *connection, const char *bytes, size_t size) {
    for (ssize_t count; size && (count = TEMP_FAILURE_RETRY(send(connection->socket, bytes, size, MSG_NOSIGNAL))) > 0;
         size -= count)
        bytes += count;
}

static int next_byte(Connection *connection) {
    if (connection->ended) return EOF;
    if (connection->start == connection->end) {
        ssize_t count = await_input(connection->socket, connection->must_end)
                            ? recv(connection->socket, connection->input, sizeof connection->input, 0)
                            : 0;
        if (count <= 0) return EOF;
        connection->start = 0;
        connection->end = count;
    }
    return (uint8_t)connection->input[connection->start++];
}

// After its "$". Another "$" starts the packet afresh. Of one that is too long, only the size is kept.
static bool read_packet(Connection *connection, char *packet, size_t *size) {
    uint8_t sum = 0;
    *size = 0;
    for (int byte; (byte = next_byte(connection)) != '#';) {
        if (byte == EOF) return false;
        if (*size < MAX_PACKET_BYTES) packet[*size] = (char)byte;
        *size = byte == '$' ? 0 : *size + 1;
        sum = byte == '$' ? 0 : sum + byte;
    }
    char digits[3] = "", *end;
    for (int i = 0; i < 2; i++) digits[i] = (char)next_byte(connection);
    return strtoul(digits, &end, 16) == sum && end == digits + 2;
}

bool connection_receive(Connection *connection, char packet[MAX_PACKET_BYTES + 1]) {
    for (int byte; (byte = next_byte(connection)) != EOF;) {
        if (byte == '-' && connection->acknowledges) send_all(connection, connection->sent, connection->sent_size);
        if (byte != '$') continue;
        size_t size;
        bool good = read_packet(connection, packet, &size);
        if (connection->acknowledges) send_all(connection, good ? "+" : "-", 1);
        if (!good) continue;
        if (size <= MAX_PACKET_BYTES) {
            packet[size] = '\0';
            return true;
        }
        fprintf(stderr, "hexsim: the debugger sent a packet of %zu bytes, and the limit is %d\n", size,
                MAX_PACKET_BYTES);
        connection_send(connection, ERROR_REPLY, strlen(ERROR_REPLY));
    }
    return false;
}

void connection_send(Connection *connection, const char *text, size_t size) {
    uint8_t sum = 0;
    for (size_t i = 0; i < size; i++) sum += text[i];
    free(connection->sent);
    connection->sent_size = size + strlen("$#00");
    connection->sent = allocated(malloc(connection->sent_size + 1));
    *connection->sent = '$';
    snprintf(mempcpy(connection->sent + 1, text, size), sizeof "#00", "#%02x", sum);
    send_all(connection, connection->sent, connection->sent_size);
}

// While the machine runs, a debugger has nothing else to say.
static void *watch(void *context) {
    Connection *connection = context;
    struct pollfd files[] = {{connection->wake, POLLIN, 0}, {connection->socket, POLLIN, 0}};
    for (;;) {
        if (connection->start == connection->end && (TEMP_FAILURE_RETRY(poll(files, 2, -1)) < 0 || files[0].revents))
            return NULL;
        int byte = next_byte(connection);
        if (byte != INTERRUPT && byte != EOF) continue;
        host_interrupt(connection->host);
        return NULL;
    }
}

void connection_watch(Connection *connection) {
    if (pthread_create(&connection->watcher, NULL, watch, connection) != 0) out_of_memory();
}

void connection_unwatch(Connection *connection) {
    eventfd_write(connection->wake, 1);
    pthread_join(connection->watcher, NULL);
    eventfd_read(connection->wake, &(eventfd_t){0});
    host_take_interrupt(connection->host); // one that came too late
}
