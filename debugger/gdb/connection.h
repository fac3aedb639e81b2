// The connection to a remote debugger, and the framing of the GDB remote protocol.
#pragma once

#include "sim/host/host.h"
#include "sim/host/output.h"

#include <pthread.h>

enum { MAX_PACKET_BYTES = 0x4000 };
#define ERROR_REPLY "E01"

typedef struct Connection {
    int socket;
    bool acknowledges;
    bool ended;        // before it was known whose it is, so nothing that it sent counts
    size_t start, end; // of what has not been used of `input`
    char input[4096];
    char *sent; // the last packet, in case it is asked for again
    size_t sent_size;

    Host *host;
    Urgency *must_end;
    int wake; // an event file that ends the watcher
    pthread_t watcher;
} Connection;

// Listens on the loopback address, says so on standard error, and waits for a connection of the same user. False, after
// saying why, if there is none.
bool connection_accept(Connection *connection, Host *host, uint16_t port, Urgency *must_end);
void connection_close(Connection *connection);

// Waits for a packet with a good checksum, and ends it with a NUL. False once the connection is gone.
// One that is too long is answered with an error.
bool connection_receive(Connection *connection, char packet[MAX_PACKET_BYTES + 1]);
void connection_send(Connection *connection, const char *text, size_t size);

// Between these two, the debugger's interrupt byte or the end of the connection interrupts the machine.
void connection_watch(Connection *connection);
void connection_unwatch(Connection *connection);
