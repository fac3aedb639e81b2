// The GDB remote protocol, on the debugger's run control. Its thread ids are our numbers plus one.
#include "debugger/debugger.h"

#include "debugger/commands/commands.h"
#include "debugger/gdb/connection.h"
#include "debugger/gdb/target.h"
#include "sim/core/report.h"
#include "base/allocate.h"

#include <ctype.h>
#include <signal.h>

enum { STILL_SERVING = -2, STATUS_KILLED = 128 + SIGKILL, MAX_TRANSFER = LINK_PACKET_BYTES / 2 };

typedef struct Stub {
    Link link;
    Session *session;
    Machine *machine;
    Target target;
    uint32_t resumed_thread; // the id that Hc chose, or 0
    char stop_reply[128];
    FILE *reply;
    bool silent; // there is to be no reply
    int status;
} Stub;

// A handler gets what follows its prefix, and gives false if that is malformed or cannot be done.
typedef bool Handler(Stub *stub, const char *text);

// A hexadecimal number, and the character that must follow it.
static bool take_number(const char **text, char separator, uint32_t *number) {
    char *end;
    uint64_t value = strtoull(*text, &end, 16);
    if (!isxdigit((unsigned char)**text) || value > UINT32_MAX || *end != separator) return false;
    *number = value;
    *text = end + (separator != '\0');
    return true;
}

// The text must be exactly these bytes.
static bool read_hex(const char *text, uint8_t *bytes, size_t size) {
    if (strlen(text) != 2 * size || text[strspn(text, "0123456789abcdefABCDEF")]) return false;
    for (size_t i = 0; i < size; i++) bytes[i] = strtoul((char[]){text[2 * i], text[2 * i + 1], '\0'}, NULL, 16);
    return true;
}

static void print_hex(FILE *out, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) fprintf(out, "%02x", ((const uint8_t *)bytes)[i]);
}

static bool say(Stub *stub, const char *text) { return fputs(text, stub->reply) >= 0; }

static ssize_t send_console_text(void *context, const char *text, size_t size) {
    enum { PIECE = 1024 };
    Stub *stub = context;
    for (size_t done = 0; done < size; done += PIECE) {
        char packet[2 * PIECE + 2];
        FILE *out = allocated(fmemopen(packet, sizeof packet, "w"));
        fputc('O', out);
        print_hex(out, text + done, size - done < PIECE ? size - done : PIECE);
        fclose(out);
        link_send(&stub->link, packet, strlen(packet));
    }
    return (ssize_t)size;
}

// A stream to the debugger's user.
static FILE *open_console(Stub *stub) {
    return allocated(fopencookie(stub, "w", (cookie_io_functions_t){.write = send_console_text}));
}

// Ids 0 and -1 stand for any thread.
static bool take_thread(Stub *stub, const char *text, uint32_t *id) {
    *id = 0;
    return !strcmp(text, "-1") || (take_number(&text, '\0', id) && (!*id || thread_numbered(stub->machine, *id - 1)));
}

static bool select_thread(Stub *stub, const char *text) {
    uint32_t id;
    if (!*text || !take_thread(stub, text + 1, &id)) return false;
    if (*text == 'c') stub->resumed_thread = id;
    if (*text == 'g' && id) stub->session->thread = id - 1;
    return say(stub, "OK");
}

static bool thread_is_alive(Stub *stub, const char *text) {
    return take_thread(stub, text, &(uint32_t){0}) && say(stub, "OK");
}

static bool list_threads(Stub *stub, const char *text) {
    (void)text;
    for (unsigned i = 0; i < stub->machine->state.thread_count; i++)
        fprintf(stub->reply, "%c%x", i ? ',' : 'm', stub->machine->threads[i]->number + 1);
    return true;
}

static bool current_thread(Stub *stub, const char *text) {
    return *text || fprintf(stub->reply, "QC%x", session_thread(stub->session)->number + 1) > 0;
}

static void print_register(Stub *stub, unsigned number) {
    uint8_t bytes[MAX_VECTOR_BYTES];
    target_read(&stub->target, &session_thread(stub->session)->cpu, number, bytes);
    print_hex(stub->reply, bytes, target_register_bytes(&stub->target, number));
}

static bool read_register(Stub *stub, const char *text) {
    uint32_t number;
    if (!take_number(&text, '\0', &number) || number >= stub->target.count) return false;
    print_register(stub, number);
    return true;
}

static bool read_registers(Stub *stub, const char *text) {
    for (unsigned number = 0; !*text && number < stub->target.count; number++) print_register(stub, number);
    return !*text;
}

static bool write_state(Stub *stub, Location location, const uint8_t *bytes) {
    Control *control = stub->session->control;
    bool in_past = control_now(control) < control->latest;
    if (!control_write(control, session_thread(stub->session), location, bytes)) return false;
    if (in_past) fputs("hexsim: the debugger has changed the past, so the future is dropped\n", stderr);
    return say(stub, "OK");
}

static bool write_register(Stub *stub, const char *text) {
    uint32_t number;
    uint8_t bytes[MAX_VECTOR_BYTES] = {0};
    return take_number(&text, '=', &number) && number < stub->target.count &&
           read_hex(text, bytes, target_register_bytes(&stub->target, number)) &&
           write_state(stub, target_prepare_write(&session_thread(stub->session)->cpu, number, bytes), bytes);
}

// It may be cut short.
static bool read_memory(Stub *stub, const char *text) {
    uint32_t address, size, done = 0;
    if (!take_number(&text, ',', &address) || !take_number(&text, '\0', &size)) return false;
    const Cpu *cpu = &session_thread(stub->session)->cpu;
    for (uint8_t byte;
         done < size && done < MAX_TRANSFER && location_read(cpu, memory_location(address + done, 1), &byte); done++)
        print_hex(stub->reply, &byte, 1);
    return done > 0;
}

static bool write_memory(Stub *stub, const char *text) {
    uint32_t address, size;
    uint8_t bytes[MAX_TRANSFER];
    return take_number(&text, ',', &address) && take_number(&text, ':', &size) && size <= sizeof bytes &&
           read_hex(text, bytes, size) && write_state(stub, memory_location(address, size), bytes);
}

static bool parse_point(Stub *stub, const char *text, Point *point) {
    static const PointKind kinds[] = {POINT_BREAK, POINT_BREAK, POINT_WRITE, POINT_READ, POINT_ACCESS};
    uint32_t type, address, size;
    if (!take_number(&text, ',', &type) || type >= sizeof kinds / sizeof *kinds || !take_number(&text, ',', &address) ||
        !take_number(&text, '\0', &size))
        return false;
    *point = (Point){.kind = kinds[type], .addresses = {address}, .thread = session_thread(stub->session)->number};
    point->address_count = point->kind == POINT_BREAK;
    if (point->kind != POINT_BREAK) point->watched.location = memory_location(address, size);
    return point->kind == POINT_BREAK || (size > 0 && size <= MAX_WATCHED_BYTES);
}

static Point *find_point(const Stub *stub, const Point *model) {
    Point *point = stub->session->control->points.first;
    while (point && (point->text || point->kind != model->kind || point->addresses[0] != model->addresses[0] ||
                     point->watched.location.size != model->watched.location.size))
        point = point->next;
    return point;
}

static bool insert_point(Stub *stub, const char *text) {
    Point model;
    if (!parse_point(stub, text, &model)) return false;
    return (find_point(stub, &model) || points_add(&stub->session->control->points, &model)) && say(stub, "OK");
}

static bool remove_point(Stub *stub, const char *text) {
    Point model;
    if (!parse_point(stub, text, &model)) return false;
    Point *point = find_point(stub, &model);
    if (point) points_remove(&stub->session->control->points, point);
    return say(stub, "OK");
}

static void explain_halt(Stub *stub, MachineHalt halt) {
    FILE *out = open_console(stub);
    report_halt(stub->machine, halt, out);
    fclose(out);
    control_return_to_fault(stub->session->control, halt);
}

static void note_pause(Stub *stub, Pause pause, bool stepped) {
    enum { PROTOCOL_SIGBUS = 10 };
    MachineHalt halt = pause.halt;
    if (halt.kind == HALT_FAULT || halt.kind == HALT_DEADLOCK) explain_halt(stub, halt);
    int signal = halt.kind == HALT_NONE ? SIGTRAP : halt.kind == HALT_FAILED ? SIGABRT : halt.signal ?: SIGINT;
    if (signal == SIGBUS) signal = PROTOCOL_SIGBUS;
    FILE *out = allocated(fmemopen(stub->stop_reply, sizeof stub->stop_reply, "w"));
    const Point *point = pause.point;
    stub->session->thread = machine_thread(stub->machine)->number;
    if (halt.kind >= HALT_EXITED)
        fprintf(out, "%c%02x", halt.kind == HALT_EXITED ? 'W' : 'X', halt.kind == HALT_EXITED ? halt.status : signal);
    else
        fprintf(out, "T%02xthread:%x;", signal, stub->session->thread + 1);
    if (pause.reason == REASON_NO_HISTORY) fputs("replaylog:begin;", out);
    if (pause.reason == REASON_EXECUTED) fputs("reason:exec;", out);
    if (point && !point->text && point->kind != POINT_BREAK)
        fprintf(out, "%swatch:%x;",
                point->kind == POINT_READ     ? "r"
                : point->kind == POINT_ACCESS ? "a"
                                              : "",
                point->addresses[0]);
    else if (stepped && pause.reason == REASON_ARRIVED)
        fputs("reason:trace;", out);
    fclose(out);
}

// With a thread's id, it steps that thread.
static bool resume(Stub *stub, Direction direction, uint32_t stepped) {
    Control *control = stub->session->control;
    const Thread *thread = stepped ? thread_numbered(stub->machine, stepped - 1) : NULL;
    if (stepped && !thread) return false;
    stub->session->previous = session_thread(stub->session)->cpu;
    link_watch(&stub->link);
    Pause pause = thread ? move(control, thread, direction, STRIDE_PACKET, 1) : move_to(control, direction, (Goal){0});
    if (pause.reason == REASON_FORKED) {
        stub->status = DEBUGGER_LEFT;
        return stub->silent = true;
    }
    link_unwatch(&stub->link);
    note_pause(stub, pause, stepped);
    if (pause.point && pause.point->temporary) points_remove(&control->points, pause.point);
    if (pause.halt.kind >= HALT_EXITED) stub->status = DEBUGGER_LEFT;
    return say(stub, stub->stop_reply);
}

static uint32_t thread_to_step(const Stub *stub) {
    return stub->resumed_thread ?: session_thread(stub->session)->number + 1;
}

// A signal that the debugger hands back is dropped: the guest's handlers have had their turn already.
static bool resume_as(Stub *stub, const char *text) {
    bool with_signal = isupper((unsigned char)*text), steps = tolower((unsigned char)*text++) == 's';
    if (with_signal ? !take_number(&text, '\0', &(uint32_t){0}) : *text) return false;
    return resume(stub, FORWARDS, steps ? thread_to_step(stub) : 0);
}

static bool resume_backwards(Stub *stub, const char *text) {
    return (!strcmp(text, "c") || !strcmp(text, "s")) &&
           resume(stub, BACKWARDS, *text == 's' ? thread_to_step(stub) : 0);
}

// Threads always take their turns, so all that matters is whether one is to step.
static bool resume_threads(Stub *stub, const char *text) {
    uint32_t stepped = 0;
    do {
        char action[32];
        size_t length = strcspn(text, ";");
        snprintf(action, sizeof action, "%.*s", (int)length, text);
        const char *colon = strchr(action, ':');
        uint32_t id = 0;
        if (!*action || !strchr("cCsS", *action) || (colon && !take_thread(stub, colon + 1, &id))) return false;
        if (!stepped && tolower((unsigned char)*action) == 's') stepped = id ?: thread_to_step(stub);
        text += length;
    } while (*text++);
    return resume(stub, FORWARDS, stepped);
}

static bool last_stop(Stub *stub, const char *text) { return !*text && say(stub, stub->stop_reply); }

static bool thread_stop(Stub *stub, const char *text) {
    uint32_t id;
    if (!take_thread(stub, text, &id)) return false;
    if (id == machine_thread(stub->machine)->number + 1) return say(stub, stub->stop_reply);
    return fprintf(stub->reply, "T00thread:%x;", id) > 0;
}

static bool read_description(Stub *stub, const char *text) {
    uint32_t offset, length;
    if (!take_number(&text, ',', &offset) || !take_number(&text, '\0', &length)) return false;
    Text xml;
    FILE *out = text_writer(&xml);
    target_describe(&stub->target, out);
    fclose(out);
    size_t left = offset < xml.size ? xml.size - offset : 0, count = left < length ? left : length;
    fprintf(stub->reply, "%c%.*s", count < left ? 'm' : 'l', (int)count, xml.bytes + xml.size - left);
    free(xml.bytes);
    return true;
}

static bool program_offsets(Stub *stub, const char *text) {
    uint32_t bias = stub->machine->images[0]->bias;
    return !*text && fprintf(stub->reply, "Text=%x;Data=%x;Bss=%x", bias, bias, bias) > 0;
}

static bool monitor(Stub *stub, const char *text) {
    char line[MAX_TRANSFER + 1] = "";
    if (!read_hex(text, (uint8_t *)line, strlen(text) / 2)) return false;
    Session *session = stub->session;
    session->out = session->errors = open_console(stub);
    link_watch(&stub->link);
    run_command(session, line);
    link_unwatch(&stub->link);
    fclose(session->out);
    session->out = session->errors = stderr;
    return say(stub, "OK");
}

static bool stop_acknowledging(Stub *stub, const char *text) {
    stub->link.acknowledges = *text;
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
    {"qSupported", .answer = "PacketSize=4000;QStartNoAckMode+;qXfer:features:read+;ReverseStep+;ReverseContinue+"},
    {"qXfer:features:read:target.xml:", .handle = read_description},
    {"QStartNoAckMode", .handle = stop_acknowledging},
    {"qAttached", .answer = "0"},
    {"qOffsets", .handle = program_offsets},
    {"qWatchpointSupportInfo:", .answer = "num:64;"},
    {"qfThreadInfo", .handle = list_threads},
    {"qsThreadInfo", .answer = "l"},
    {"qThreadStopInfo", .handle = thread_stop},
    {"qC", .handle = current_thread},
    {"qRcmd,", .handle = monitor},
    {"vCont?", .answer = "vCont;c;C;s;S"},
    {"vCont;", .handle = resume_threads},
    {"?", .handle = last_stop},
    {"H", .handle = select_thread},
    {"T", .handle = thread_is_alive},
    {"g", .handle = read_registers},
    {"p", .handle = read_register},
    {"P", .handle = write_register},
    {"m", .handle = read_memory},
    {"M", .handle = write_memory},
    {"Z", .handle = insert_point},
    {"z", .handle = remove_point},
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
        link_send(&stub->link, handled ? reply.bytes : LINK_ERROR, handled ? reply.size : strlen(LINK_ERROR));
    free(reply.bytes);
}

int debug_remotely(Machine *machine, const DebugOptions *options) {
    Stub stub = {.machine = machine, .status = STILL_SERVING};
    if (!link_accept(&stub.link, machine->host, options->port, options->must_end)) return FAILURE_SIMULATOR;
    stub.session = session_create(machine, stderr, stderr);
    Pause pause = control_go_to(stub.session->control, packet_moment(options->packet));
    if (pause.reason == REASON_FORKED) stub.status = DEBUGGER_LEFT;
    stub.target = target_of(&machine_thread(machine)->cpu);
    note_pause(&stub, (Pause){.halt = pause.halt.kind >= HALT_EXITED ? pause.halt : (MachineHalt){0}}, false);
    for (char packet[LINK_PACKET_BYTES + 1]; stub.status == STILL_SERVING;) {
        if (link_receive(&stub.link, packet)) {
            serve(&stub, packet);
            continue;
        }
        if (!options->must_end()) fputs("hexsim: the debugger's connection ended without a detach\n", stderr);
        stub.status = FAILURE_SIMULATOR;
    }
    link_close(&stub.link);
    Control *control = stub.session->control;
    if (stub.status == DEBUGGER_LEFT && !machine->forked && control_now(control) < control->latest)
        control_go_to(control, control->latest);
    session_destroy(stub.session);
    return stub.status;
}
