#include "sim/linux/call.h"

#include "sim/linux/file_pages.h"

#include <signal.h>
#include <string.h>

// For calls whose arguments and effects are the same on the host.
static int64_t pass_to_host(Call *call) {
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
    return host_perform(call->host, row->host_number, args);
}

static const CallRow rows[] = {
#define CALL(number, name, result, ...) [number] = {#name, sys_##name, 0, result, {__VA_ARGS__}},
#define LIKE(number, name, other, ...) [number] = {#name, sys_##other, 0, GIVES_NUMBER, {__VA_ARGS__}},
#define PASS(number, name, ...) [number] = {#name, pass_to_host, SYS_##name, GIVES_NUMBER, {__VA_ARGS__}},
#define LACK(number, name) [number] = {#name, NULL, 0, GIVES_NUMBER, {ARG_NONE}},
#include "sim/linux/calls.def"
};

const CallRow *call_row(uint32_t number) {
    return number < sizeof rows / sizeof *rows && rows[number].name ? &rows[number] : NULL;
}

Call call_of(Machine *machine, Thread *thread) {
    Call call = {machine,
                 machine->host,
                 process_of(machine),
                 thread,
                 task_of(thread),
                 .number = thread->cpu.reg[6],
                 .again = thread->waiting};
    memcpy(call.arg, thread->cpu.reg, sizeof call.arg);
    return call;
}

static int64_t invoke(Call *call, char texts[CALL_ARGS][PATH_MAX]) {
    const CallRow *row = call_row(call->number);
    if (!row || !row->handler) {
        if (row)
            machine_notice(call->machine, "system call %s (%u) is not supported; it fails with ENOSYS", row->name,
                           call->number);
        else
            machine_notice(call->machine, "system call %u is not supported; it fails with ENOSYS", call->number);
        return -ENOSYS;
    }
    for (unsigned i = 0; i < CALL_ARGS; i++) {
        if (row->args[i] != ARG_PATH && row->args[i] != ARG_ENTRY && row->args[i] != ARG_TEXT) continue;
        TRY(guest_text(call, call->arg[i], texts[i], PATH_MAX));
        if (row->args[i] != ARG_TEXT) process_path_to_host(call->machine, texts[i]);
        call->text[i] = texts[i];
    }
    if (row->result == GIVES_NOTHING) strace_line(call, CALL_NO_RESULT);
    return row->handler(call);
}

void call_finish(Machine *machine, Thread *thread, int64_t result) {
    if (machine->options.strace) {
        Call call = call_of(machine, thread);
        strace_line(&call, result);
    }
    Task *task = task_of(thread);
    thread->waiting = false;
    task->wait = (Wait){0};
    // After an interruption, the handler starts under the call's mask, and its return brings the usual one back.
    if (task->mask_is_temporary && result != -EINTR) {
        task->blocked = task->usual_blocked;
        task->mask_is_temporary = false;
    }
    if (result == CALL_RESTARTED)
        thread->cpu.reg[REG_PC] = thread->cpu.event.packet;
    else
        thread->cpu.reg[0] = (uint32_t)result;
}

void call_attempt(Machine *machine, Thread *thread) {
    Call call = call_of(machine, thread);
    if (!call.again) call.task->wait = (Wait){.deadline = NEVER};
    char texts[CALL_ARGS][PATH_MAX];
    int64_t result = invoke(&call, texts);
    if (result == CALL_NO_RESULT) return;
    if (result != CALL_BLOCKED)
        call_finish(machine, thread, result);
    else if (!call.again) {
        thread->waiting = true;
        strace_line(&call, result);
    }
}

int64_t call_block(Call *call, WaitKind kind, Interruption interruption) {
    const SignalAction *action = signal_interrupting(call->machine, call->thread);
    if (action) return interruption == INTERRUPT_MAY_RESTART && action->flags & SA_RESTART ? CALL_RESTARTED : -EINTR;
    call->task->wait.kind = kind;
    return CALL_BLOCKED;
}

int64_t call_unsupported(Call *call, const char *what, uint32_t value, int64_t error) {
    machine_notice(call->machine, "system call %s is not supported with %s %#x; it fails with %s",
                   call_row(call->number)->name, what, value, strerrorname_np((int)-error));
    return error;
}

void *guest_span(Call *call, uint32_t address, uint64_t size, Access access) {
    Machine *machine = call->machine;
    if (!size) return (void *)"";
    void *span = memory_span(machine->memory, address, size, access);
    return !span && file_pages_catch_up(machine, address, size) ? memory_span(machine->memory, address, size, access)
                                                                : span;
}

int guest_read(Call *call, uint32_t address, void *to, size_t size) {
    const void *from = guest_span(call, address, size, ACCESS_READ);
    if (from) memcpy(to, from, size);
    return from ? 0 : -EFAULT;
}

int guest_write(Call *call, uint32_t address, const void *from, size_t size) {
    void *to = guest_span(call, address, size, ACCESS_WRITE);
    if (to) memcpy(to, from, size);
    return to ? 0 : -EFAULT;
}

int guest_text(Call *call, uint32_t address, char *text, size_t size) {
    for (size_t length = 0, piece; length < size; length += piece) {
        piece = PAGE_BYTES - (address + length) % PAGE_BYTES;
        if (piece > size - length) piece = size - length;
        const char *from = guest_span(call, address, length + piece, ACCESS_READ);
        if (!from) return -EFAULT;
        if (memchr(memcpy(text + length, from + length, piece), '\0', piece)) return 0;
    }
    return -ENAMETOOLONG;
}
