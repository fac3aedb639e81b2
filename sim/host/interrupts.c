#include "sim/host/interrupts.h"

#include "sim/host/state.h"

#include <unistd.h>

void host_post_signal(Host *host, const HostSignal *signal) {
    int error = errno;
    if (write(host->signal_pipe[1], signal, sizeof *signal) > 0) host->has_signals = true;
    errno = error;
}

void host_interrupt(Host *host) {
    host->interrupted = true;
    host_post_signal(host, &(HostSignal){0});
}
