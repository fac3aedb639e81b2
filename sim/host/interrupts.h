// These end a sleep of the host layer. They may be called from a signal handler or from another thread.
#pragma once

#include "sim/host/calls.h"

void host_post_signal(Host *host, const HostSignal *signal);
void host_interrupt(Host *host);
