#include "debugger/control/forks.h"

#include "debugger/control/front_end.h"
#include "sim/core/stepping.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static bool on_event(void *context, ProcessEvent event) {
    Forks *forks = context;
    if (event == PROCESS_WILL_FORK && forks->follows_child && forks->session_ends[1] < 0 &&
        pipe2(forks->session_ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return fail(&forks->machine->failure, FAILURE_SIMULATOR, "cannot follow the child: %s", strerror(errno));
    if (event == PROCESS_WILL_FORK) forks->has_left = forks->follows_child;
    if (event == PROCESS_FORK_FAILED) forks->has_left = false;
    if (event == PROCESS_IS_CHILD) forks->has_left = !forks->follows_child;
    return !forks->on_event || forks->on_event(forks->event_context, event);
}

void forks_open(Forks *forks, Machine *machine) {
    *forks = (Forks){machine, .session_ends = {-1, -1}, machine->on_event, machine->event_context};
    machine->on_event = on_event;
    machine->event_context = forks;
}

void forks_close(Forks *forks) {
    forks->machine->on_event = forks->on_event;
    forks->machine->event_context = forks->event_context;
}

static bool session_has_ended(const Forks *forks) {
    struct pollfd end = {forks->session_ends[0], 0, 0};
    return poll(&end, 1, 0) > 0;
}

// Ctrl-C at the child's prompt reaches this process too. When the program has ended, the child may be waiting for the
// end of one of its pipes.
static bool outlast_session(const Forks *forks, Urgency *must_end) {
    Machine *machine = forks->machine;
    while (machine_run(machine, UINT64_MAX).kind == HALT_INTERRUPTED)
        if (must_end() || session_has_ended(forks)) return false;
    for (unsigned number = 0; number < host_max_open_files(machine->host); number++)
        if (number != STDERR_FILENO) host_call(machine->host, HOST_CLOSE, arg_number(number));
    bool has_failed = false;
    while (await_input(forks->session_ends[0], must_end) && read(forks->session_ends[0], &(char){0}, 1) > 0)
        has_failed = true;
    return has_failed;
}

bool forks_finish(Forks *forks, bool has_failed, Urgency *must_end) {
    if (forks->session_ends[1] < 0) return false;
    if (has_failed) has_failed = write(forks->session_ends[1], "", 1) == 1;
    close(forks->session_ends[1]);
    has_failed |= forks_wait_for_child(forks) && outlast_session(forks, must_end);
    close(forks->session_ends[0]);
    return has_failed;
}
