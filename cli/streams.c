#include "cli/streams.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stddef.h>

void reserve_standard_streams(void) {
    struct pollfd streams[] = {{.fd = 0}, {.fd = 1}, {.fd = 2}};
    poll(streams, 3, 0);
    for (int number = 0; number < 3; number++)
        if (streams[number].revents & POLLNVAL) open("/", O_PATH | O_CLOEXEC);
}

void survive_failed_writes(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &signals, NULL);
}
