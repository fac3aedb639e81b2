#include "debugger/gdb/connection.h"

#include "debugger/control/waiting.h"
#include "base/allocate.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { INTERRUPT = 3 };

bool link_accept(Link *link, Host *host, uint16_t port, Urgency *must_end) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr *generic = (struct sockaddr *)&address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), on = 1;
    *link =
        (Link){.socket = -1, .acknowledges = true, .host = host, .must_end = must_end, .wake = eventfd(0, EFD_CLOEXEC)};
    if (listener >= 0 && link->wake >= 0 && !setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) &&
        !bind(listener, generic, sizeof address) && !listen(listener, 1) &&
        !getsockname(listener, generic, &(socklen_t){sizeof address})) {
        fprintf(stderr, "hexsim: waiting for a debugger on 127.0.0.1:%u\n", ntohs(address.sin_port));
        if (await_input(listener, must_end)) link->socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    }
    if (link->socket < 0 && !must_end())
        fprintf(stderr, "hexsim: cannot wait for a debugger on port %u: %s\n", port, strerror(errno));
    if (link->socket >= 0) setsockopt(link->socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    close(listener);
    return link->socket >= 0;
}

void link_close(Link *link) {
    close(link->socket);
    close(link->wake);
    free(link->sent);
}

static void send_all(const Link *link, const char *bytes, size_t size) {
    for (ssize_t count; size && (count = TEMP_FAILURE_RETRY(send(link->socket, bytes, size, MSG_NOSIGNAL))) > 0;
         size -= count)
        bytes += count;
}

static int next_byte(Link *link) {
    if (link->start == link->end) {
        ssize_t count =
            await_input(link->socket, link->must_end) ? recv(link->socket, link->input, sizeof link->input, 0) : 0;
        if (count <= 0) return EOF;
        link->start = 0;
        link->end = count;
    }
    return (uint8_t)link->input[link->start++];
}

// After its "$". Another "$" starts the packet afresh. Of one that is too long, only the size is kept.
static bool read_packet(Link *link, char *packet, size_t *size) {
    uint8_t sum = 0;
    *size = 0;
    for (int byte; (byte = next_byte(link)) != '#';) {
        if (byte == EOF) return false;
        if (*size < LINK_PACKET_BYTES) packet[*size] = (char)byte;
        *size = byte == '$' ? 0 : *size + 1;
        sum = byte == '$' ? 0 : sum + byte;
    }
    char digits[3] = "", *end;
    for (int i = 0; i < 2; i++) digits[i] = (char)next_byte(link);
    return strtoul(digits, &end, 16) == sum && end == digits + 2;
}

bool link_receive(Link *link, char packet[LINK_PACKET_BYTES + 1]) {
    for (int byte; (byte = next_byte(link)) != EOF;) {
        if (byte == '-' && link->acknowledges) send_all(link, link->sent, link->sent_size);
        if (byte != '$') continue;
        size_t size;
        bool good = read_packet(link, packet, &size);
        if (link->acknowledges) send_all(link, good ? "+" : "-", 1);
        if (!good) continue;
        if (size <= LINK_PACKET_BYTES) {
            packet[size] = '\0';
            return true;
        }
        fprintf(stderr, "hexsim: the debugger sent a packet of %zu bytes, and the limit is %d\n", size,
                LINK_PACKET_BYTES);
        link_send(link, LINK_ERROR, strlen(LINK_ERROR));
    }
    return false;
}

void link_send(Link *link, const char *text, size_t size) {
    uint8_t sum = 0;
    for (size_t i = 0; i < size; i++) sum += text[i];
    free(link->sent);
    if (asprintf(&link->sent, "$%.*s#%02x", (int)size, text, sum) < 0) out_of_memory();
    link->sent_size = strlen(link->sent);
    send_all(link, link->sent, link->sent_size);
}

// While the machine runs, a debugger has nothing else to say.
static void *watch(void *context) {
    Link *link = context;
    struct pollfd files[] = {{link->wake, POLLIN, 0}, {link->socket, POLLIN, 0}};
    for (;;) {
        if (link->start == link->end && (TEMP_FAILURE_RETRY(poll(files, 2, -1)) < 0 || files[0].revents)) return NULL;
        int byte = next_byte(link);
        if (byte != INTERRUPT && byte != EOF) continue;
        host_interrupt(link->host);
        return NULL;
    }
}

void link_watch(Link *link) {
    if (pthread_create(&link->watcher, NULL, watch, link) != 0) out_of_memory();
}

void link_unwatch(Link *link) {
    eventfd_write(link->wake, 1);
    pthread_join(link->watcher, NULL);
    eventfd_read(link->wake, &(eventfd_t){0});
    host_take_interrupt(link->host); // one that came too late
}
