// Pairs of local sockets. No call takes an address, so they lead only to whoever was given the other end.
#pragma once

#include "sim/host/state.h"

// These serve HOST_SOCKET_PAIR, HOST_SEND and HOST_RECEIVE.
int socket_pair(Host *host, int numbers[2], int type);
int64_t socket_send(Host *host, Descriptor *socket, const HostArg *data, int flags, const HostArg *files);
int64_t socket_receive(Host *host, Descriptor *socket, const HostArg *data, int flags, const HostArg *extras);
