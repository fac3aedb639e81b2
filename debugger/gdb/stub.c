#include "debugger/gdb/stub.h"

#include "debugger/gdb/inspect.h"
#include "debugger/gdb/resume.h"
#include "debugger/gdb/transfer.h"
#include "base/allocate.h"

#include <signal.h>

enum { STATUS_KILLED = 128 + SIGKILL };

static bool run_monitor(Stub *stub, const char *text) {
    char line[MAX_TRANSFER + 1] = "";
    if (!read_hex(text, (uint8_t *)line, strlen(text) / 2)) return false;
    FILE *out = open_console(stub);
    connection_watch(&stub->connection);
    stub->monitor.run(stub->monitor.context, line, out);
    connection_unwatch(&stub->connection);
    fclose(out);
    return say(stub, "OK");
}

static bool stop_acknowledging(Stub *stub, const char *text) {
    stub->connection.acknowledges = *text;
    return !*text && say(stub, "OK");
}

static bool detach(Stub *stub, const char *text) {
    (void)text;
    stub->status = DEBUGGER_LEFT;
    return say(stub, "OK");
}

static bool kill_guest(Stub *stub, const char *text) {
    (void)text;
    stub->status = STATUS_KILLED;
    return say(stub, "X09");
}

static const struct Request {
    const char *prefix;
    Handler *handle;    // or else
    const char *answer; // that is always the same
} requests[] = {
    {"qSupported", .answer = "PacketSize=4000;QStartNoAckMode+;qXfer:features:read+;qXfer:auxv:read+;"
                             "qXfer:libraries-svr4:read+;ReverseStep+;ReverseContinue+"},
    {"qXfer:features:read:target.xml:", .handle = read_description},
    {"qXfer:auxv:read::", .handle = read_auxiliary_vector},
    {"qXfer:libraries-svr4:read::", .handle = read_libraries},
    {"QStartNoAckMode", .handle = stop_acknowledging},
    {"qAttached", .answer = "0"},
    {"qMemoryRegionInfo:", .handle = describe_region},
    {"qOffsets", .handle = program_offsets},
    {"qWatchpointSupportInfo:", .answer = "num:64;"},
    {"qfThreadInfo", .handle = list_threads},
    {"qsThreadInfo", .answer = "l"},
    {"qThreadStopInfo", .handle = thread_stop},
    {"qC", .handle = current_thread},
    {"qRcmd,", .handle = run_monitor},
    {"vCont?", .answer = "vCont;c;C;s;S"},
    {"vCont;", .handle = resume_threads},
    {"?", .handle = last_stop},
    {"H", .handle = select_thread},
    {"T", .handle = thread_is_alive},
    {"g", .handle = read_registers},
    {"G", .handle = write_registers},
    {"p", .handle = read_register},
    {"P", .handle = write_register},
    {"m", .handle = read_memory},
    {"M", .handle = write_memory},
    {"Z", .handle = insert_breakpoint},
    {"z", .handle = remove_breakpoint},
    {"b", .handle = resume_backwards},
    {"D", .handle = detach},
    {"k", .handle = kill_guest},
};

// What is not known gets an empty reply.
static bool handle(Stub *stub, const char *packet) {
    if (*packet && strchr("cCsS", *packet)) return resume_as(stub, packet);
    for (const struct Request *request = requests; request < requests + sizeof requests / sizeof *requests; request++)
        if (!strncmp(packet, request->prefix, strlen(request->prefix)))
            return request->handle ? request->handle(stub, packet + strlen(request->prefix))
                                   : say(stub, request->answer);
    return true;
}

static void serve(Stub *stub, const char *packet) {
    Text reply;
    stub->reply = text_writer(&reply);
    bool handled = handle(stub, packet);
    fclose(stub->reply);
    if (!stub->silent)
        connection_send(&stub->connection, handled ? reply.bytes : ERROR_REPLY,
                        handled ? reply.size : strlen(ERROR_REPLY));
    free(reply.bytes);
}

int stub_serve(Control *control, const DebugOptions *options, Monitor monitor) {
    Machine *machine = control->machine;
    Stub stub = {.control = control, .machine = machine, .monitor = monitor, .status = STILL_SERVING};
    if (!connection_accept(&stub.connection, machine->host, options->port, options->must_end)) return FAILURE_SIMULATOR;
    note_program(&stub);
    DebugStop stop = control_go_to(control, packet_moment(options->packet));
    if (stop.reason == REASON_FORKED) stub.status = DEBUGGER_LEFT;
    stub.target = target_of(&machine_thread(machine)->cpu);
    note_stop(&stub, (DebugStop){.halt = stop.halt.kind >= HALT_EXITED ? stop.halt : (MachineHalt){0}}, 0);
    for (char packet[MAX_PACKET_BYTES + 1]; stub.status == STILL_SERVING;) {
        if (connection_receive(&stub.connection, packet)) {
            serve(&stub, packet);
            continue;
        }
        if (!options->must_end()) fputs("hexsim: the debugger's connection ended without a detach\n", stderr);
        stub.status = FAILURE_SIMULATOR;
    }
    connection_close(&stub.connection);
    if (stub.status == DEBUGGER_LEFT && !machine->forked && control_now(control) < control->latest)
        control_go_to(control, control->latest);
    return stub.status;
}
