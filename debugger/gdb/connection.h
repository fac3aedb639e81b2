// The connection to a remote debugger, and the framing of the GDB remote protocol.
#pragma once

#include "sim/host/output.h"

#include <pthread.h>

enum { LINK_PACKET_BYTES = 0x4000 };
#define LINK_ERROR "E01"

typedef struct Link {
    int socket;
    bool acknowledges;
    size_t start, end; // of what has not been used of `input`
    char input[4096];
    char *sent; // the last packet, in case it is asked for again
    size_t sent_size;

    Host *host;
    Urgency *must_end;
    int wake; // an event file that ends the watcher
    pthread_t watcher;
} Link;

// Listens on the loopback address, says so on standard error, and waits for one connection. False, after saying why, if
// there is none.
bool link_accept(Link *link, Host *host, uint16_t port, Urgency *must_end);
void link_close(Link *link);

// Waits for a packet with a good checksum, and ends it with a NUL. False once the connection is gone.
// One that is too long is answered with an error.
bool link_receive(Link *link, char packet[LINK_PACKET_BYTES + 1]);
void link_send(Link *link, const char *text, size_t size);

// Between these two, the debugger's interrupt byte or the end of the connection interrupts the machine.
void link_watch(Link *link);
void link_unwatch(Link *link);
