// Who is at the other end of a loopback connection. Any user of the host can make one.
#pragma once

typedef enum Peer {
    PEER_STRANGER, // another user, or nobody who can be told
    PEER_SAME_USER,
    PEER_GONE, // it seems to be the same user, but has closed its socket already
} Peer;

Peer peer_of(int socket);
