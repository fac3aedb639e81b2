#include "debugger/debugger.h"

#include "debugger/commands/commands.h"
#include "debugger/gdb/stub.h"

static void run_monitor_command(void *context, const char *line, FILE *out) {
    Session *session = context;
    session->out = session->errors = out;
    run_command(session, line);
    session->out = session->errors = stderr;
}

int debug_remotely(Machine *machine, const DebugOptions *options) {
    Session *session = session_create(machine, stderr, stderr);
    session->options = options;
    session->confined = host_is_sandboxed(machine->host);
    int status = stub_serve(session->control, options, (Monitor){run_monitor_command, session});
    session_destroy(session);
    return status;
}
