// Files that may not be ready, and the one place where the simulator sleeps.
#pragma once

#include "sim/host/state.h"

bool signal_pipe_open(Host *host);
int64_t signal_pipe_take(Host *host, HostSignal *signal);
bool alarm_start(Host *host);

// These serve HOST_READ and HOST_WRITE, HOST_POLL and HOST_SLEEP.
int64_t transfer_if_ready(Host *host, int64_t number, const HostArg *buffer);
int64_t poll_now(Host *host, struct pollfd *files, size_t count);
int64_t sleep_until_woken(Host *host, int64_t nanoseconds);
bool fifo_awaits_writer(Descriptor *descriptor);
