// execve. A Hexagon program takes over this machine, and any other goes to the host.
#include "sim/linux/syscalls.h"

#include "sim/linux/robust_lists.h"
#include "sim/linux/stack.h"
#include "sim/linux/start.h"
#include "sim/linux/vfork.h"
#include "loader/open.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_STRING_BYTES = 128 << 10 };

static void free_strings(char **strings) {
    for (char **string = strings; string && *string; string++) free(*string);
    free((void *)strings);
}

// Copies a list of strings out of the memory that is about to go, taking what they need from *room.
static int64_t copy_strings(Call *call, uint32_t address, int64_t *room, char ***strings) {
    size_t count = 0;
    for (uint32_t pointer; address; count++) {
        TRY(guest_read(call, address + 4 * count, &pointer, sizeof pointer));
        if (!pointer) break;
        if ((*room -= sizeof pointer) < 0) return -E2BIG;
    }
    *strings = (char **)calloc(count + 1, sizeof **strings);
    if (!*strings) return -ENOMEM;
    for (size_t i = 0; i < count; i++) {
        uint32_t pointer;
        char text[MAX_STRING_BYTES];
        TRY(guest_read(call, address + 4 * i, &pointer, sizeof pointer));
        int error = guest_text(call, pointer, text, sizeof text);
        if (error) return error == -ENAMETOOLONG ? -E2BIG : error;
        if ((*room -= (int64_t)strlen(text) + 1) < 0) return -E2BIG;
        if (!((*strings)[i] = strdup(text))) return -ENOMEM;
    }
    return 0;
}

static SignalSet ignored_signals(const Process *process) {
    SignalSet ignored = 0;
    for (int signal = 1; signal <= SIGNAL_COUNT; signal++)
        if (process->actions[0][signal].handler == HANDLER_IGNORE) ignored |= signal_bit(signal);
    return ignored;
}

static void forget_program(Call *call) {
    Process *process = call->process;
    robust_lists_abandon(call->machine);
    become_only_thread(call);
    *call->task =
        (Task){.id = process->id, .barred_processors = call->task->barred_processors, .blocked = call->task->blocked};
    reset_signal_actions(*process->actions, ignored_signals(process));
    memset(process->timers + INTERVAL_TIMER_COUNT, 0, (MAX_TIMERS - INTERVAL_TIMER_COUNT) * sizeof(Timer));
    memset(process->pages, 0, sizeof process->pages);
    process->owes_memory = false;
    process->search_start = process->saved_vectors = process->viewed_files = 0;
    host_call(call->host, HOST_CLOSE_FOR_EXEC, arg_number(0));
}

static int64_t run_host_program(Call *call, HostArg path, char **arguments, char **environment) {
    if (!machine_announce(call->machine, PROCESS_WILL_EXEC_HOST)) return CALL_NO_RESULT;
    robust_lists_leave_will(call->machine);
    int64_t error =
        host_call(call->host, HOST_EXECUTE, path, arg_in((void *)arguments, 0), arg_in((void *)environment, 0),
                  arg_number((int64_t)ignored_signals(call->process)), arg_number((int64_t)call->task->blocked));
    machine_announce(call->machine, PROCESS_HOST_EXEC_FAILED);
    return error;
}

static int64_t run_image(Call *call, Image *program, char **arguments, char **environment) {
    Machine *machine = call->machine;
    Failure *failure = &machine->failure;
    Image *interpreter;
    if (!open_interpreter(machine, program, &interpreter, failure)) {
        int error = errno;
        machine_notice(machine, "%s", failure->text);
        image_close(program);
        return -error;
    }
    if (!machine_announce(machine, PROCESS_WILL_EXEC)) {
        image_close(program);
        image_close(interpreter);
        return CALL_NO_RESULT;
    }
    forget_program(call);
    bool replaced = machine_replace_program(machine, program, failure);
    if (!replaced) image_close(interpreter);
    if (!replaced || !start_program(machine, call->thread, interpreter, arguments, environment, failure))
        machine_halt(machine, (MachineHalt){.kind = HALT_FAILED});
    return CALL_NO_RESULT;
}

enum { SCRIPT_LINE_BYTES = 256, MAX_SCRIPT_DEPTH = 5 }; // Linux's
enum { NOT_HEXAGON = 1 };

// Gives the interpreter that a file's #! line names, or NULL. Its argument is the rest of the line.
static char *read_script_line(Call *call, HostArg path, char line[SCRIPT_LINE_BYTES], char **argument) {
    int64_t size = host_call(call->host, HOST_READ_START, path, arg_filled(line, SCRIPT_LINE_BYTES - 1));
    if (size < 2 || memcmp(line, "#!", 2) != 0) return NULL;
    line[size] = '\0';
    char *end = strchrnul(line, '\n'), *name = line + 2;
    while (end[-1] == ' ' || end[-1] == '\t') end--;
    *end = '\0';
    name += strspn(name, " \t");
    char *gap = name + strcspn(name, " \t");
    *argument = gap + strspn(gap, " \t");
    *gap = '\0';
    return *name ? name : NULL;
}

// Runs a Hexagon program, or a script whose interpreter is one.
static int64_t run_if_hexagon(Call *call, HostArg path, char **arguments, char **environment, int depth) {
    if (depth && host_call(call->host, SYS_faccessat, path, arg_number(X_OK)) != 0) return NOT_HEXAGON;
    Image *program = host_open_image(call->host, (int)path.number, path.data, &call->machine->failure);
    if (program) return run_image(call, program, arguments, environment);
    char line[SCRIPT_LINE_BYTES], script[PATH_MAX + sizeof(DescriptorPath)], *argument;
    char *interpreter = read_script_line(call, path, line, &argument);
    if (!interpreter) return NOT_HEXAGON;
    if (depth == MAX_SCRIPT_DEPTH) return -ELOOP;
    int length =
        path.number == AT_FDCWD || *(char *)path.data == '/' ? 0 : sprintf(script, "/dev/fd/%d/", (int)path.number);
    stpcpy(script + length, path.data);
    size_t count = 0;
    while (arguments[count]) count++;
    char **words = (char **)calloc(count + 4, sizeof *words), **next = words;
    if (!words) return -ENOMEM;
    *next++ = interpreter;
    if (*argument) *next++ = argument;
    *next++ = script;
    for (size_t i = 1; i < count; i++) *next++ = arguments[i];
    int64_t result = run_if_hexagon(call, arg_path(AT_FDCWD, interpreter, true), words, environment, depth + 1);
    free((void *)words);
    return result;
}

static int64_t run_program(Call *call, HostArg path, char **arguments, char **environment) {
    TRY(host_call(call->host, SYS_faccessat, path, arg_number(X_OK)));
    if (call->task->vm_child) TRY(leave_shared_memory(call));
    vfork_send_memory(call->machine);
    int64_t result = run_if_hexagon(call, path, arguments, environment, 0);
    return result == NOT_HEXAGON ? run_host_program(call, path, arguments, environment) : result;
}

// The argument at `index` is the list of arguments, and the next is the environment.
static int64_t execute(Call *call, HostArg path, unsigned index) {
    char **arguments = NULL, **environment = NULL;
    int64_t room = (int64_t)stack_room_for_arguments(call->machine);
    int64_t result = copy_strings(call, call->arg[index], &room, &arguments)
                         ?: copy_strings(call, call->arg[index + 1], &room, &environment)
                         ?: run_program(call, path, arguments, environment);
    free_strings(arguments);
    free_strings(environment);
    return result;
}

int64_t sys_execve(Call *call) { return execute(call, arg_path(AT_FDCWD, call->text[0], true), 1); }

int64_t sys_execveat(Call *call) {
    if (call->arg[4] & ~AT_EMPTY_PATH) return call_unsupported(call, "flags", call->arg[4], -EINVAL);
    if (*call->text[1] || !call->arg[4]) return execute(call, call_path(call, 0, true), 2);
    return execute(call, arg_path(AT_FDCWD, descriptor_path(call_int(call, 0)).text, true), 2);
}
