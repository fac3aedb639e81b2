#include "sim/linux/dispatch.h"

#include "sim/linux/completion.h"
#include "sim/linux/proc_files.h"
#include "sim/linux/strace.h"
#include "sim/linux/syscalls.h"
#include "sim/linux/vm_children.h"

// For calls whose arguments and effects are the same on the host.
static int64_t pass_to_host(Call *call, long host_number) {
    const CallRow *row = call_row(call->number);
    HostArg args[HOST_MAX_ARGS] = {0}, *next = args;
    int directory = -1;
    for (unsigned i = 0; i < CALL_ARGS; i++) {
        switch (row->args[i]) {
        case ARG_NONE: break;
        case ARG_FD: *next++ = call_descriptor(call, i); break;
        case ARG_DIRECTORY: directory = call_int(call, i); break;
        case ARG_PATH:
        case ARG_ENTRY: *next++ = arg_path(directory, call->text[i], row->args[i] == ARG_PATH); break;
        case ARG_TEXT: *next++ = arg_text(call->text[i]); break;
        default: *next++ = arg_number(call_int(call, i));
        }
    }
    return host_perform(call->host, host_number, args);
}

typedef struct Handler {
    int64_t (*serve)(Call *call); // or NULL if the host's call of that number does
    long host_number;
} Handler;

static const Handler handlers[] = {
#define CALL(number, name, ...) [number] = {sys_##name, 0},
#define LIKE(number, name, other, ...) [number] = {sys_##other, 0},
#define PASS(number, name, ...) [number] = {NULL, SYS_##name},
#define LACK(...)
#include "sim/linux/calls.def"
};

// From setpriority to setresgid, setpgid and setsid.
static bool changes_host_process(uint32_t number) {
    return number == 140 || (number >= 143 && number <= 147) || number == 149 || number == 154 || number == 157;
}

static int64_t invoke(Call *call, char texts[CALL_ARGS][PATH_MAX]) {
    const CallRow *row = call_row(call->number);
    if (!row || !row->supported) {
        if (row)
            machine_notice(call->machine, "system call %s (%u) is not supported; it fails with ENOSYS", row->name,
                           call->number);
        else
            machine_notice(call->machine, "system call %u is not supported; it fails with ENOSYS", call->number);
        return -ENOSYS;
    }
    if (call->task->vm_child && changes_host_process(call->number)) {
        machine_notice(call->machine, "a process that shares its parent's memory cannot call %s; it fails with EPERM",
                       row->name);
        return -EPERM;
    }
    for (unsigned i = 0; i < CALL_ARGS; i++) {
        if (row->args[i] != ARG_PATH && row->args[i] != ARG_ENTRY && row->args[i] != ARG_TEXT) continue;
        TRY(guest_text(call, call->arg[i], texts[i], PATH_MAX));
        call->text[i] = texts[i];
        if (row->args[i] == ARG_TEXT) continue;
        process_path_to_host(call->machine, texts[i]);
        proc_path_to_host(call->machine, texts[i]);
    }
    if (row->result == GIVES_NOTHING) strace_line(call, CALL_NO_RESULT);
    const Handler *handler = &handlers[call->number];
    return handler->serve ? handler->serve(call) : pass_to_host(call, handler->host_number);
}

void call_attempt(Machine *machine, Thread *thread) {
    Call call = call_of(machine, thread);
    if (!call.again) call.task->wait = (Wait){.deadline = NEVER};
    char texts[CALL_ARGS][PATH_MAX];
    vm_child_use_files(machine, call.task->vm_child);
    int64_t result = invoke(&call, texts);
    vm_child_use_files(machine, 0);
    if (result == CALL_NO_RESULT) return;
    call.process->has_polled_waits |= result == CALL_BLOCKED && wait_is_polled(&call.task->wait);
    if (result != CALL_BLOCKED)
        call_finish(machine, thread, result);
    else if (!call.again) {
        thread->waiting = true;
        strace_line(&call, result);
    }
}
