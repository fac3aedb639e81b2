#include "sim/linux/call.h"

#include "sim/linux/file_pages.h"
#include "sim/linux/signals.h"
#include "exec/memory/watcher.h"

#include <signal.h>
#include <string.h>

static const CallRow rows[] = {
#define CALL(number, name, result, ...) [number] = {#name, true, result, {__VA_ARGS__}},
#define LIKE(number, name, other, ...) CALL(number, name, GIVES_NUMBER, __VA_ARGS__)
#define PASS(number, name, ...) CALL(number, name, GIVES_NUMBER, __VA_ARGS__)
#define LACK(number, name) [number] = {#name, false, GIVES_NUMBER, {ARG_NONE}},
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

int64_t call_block(Call *call, WaitKind kind, Interruption interruption) {
    const SignalAction *action = signal_interrupting(call->machine, call->thread);
    if (action) return interruption == INTERRUPT_MAY_RESTART && action->flags & SA_RESTART ? CALL_RESTARTED : -EINTR;
    bool is_unwatched = kind == WAIT_FILE && call->process->swapped_descriptors; // sleeps see the first table only
    call->task->wait.kind = is_unwatched ? WAIT_POLLING : kind;
    return CALL_BLOCKED;
}

int64_t call_unsupported(Call *call, const char *what, uint32_t value, int64_t error) {
    machine_notice(call->machine, "system call %s is not supported with %s %#x; it fails with %s",
                   call_row(call->number)->name, what, value, strerrorname_np((int)-error));
    return error;
}

void *guest_room(Call *call, uint32_t address, uint64_t size, Access access) {
    Memory *memory = call->machine->memory;
    if (!size) return (void *)"";
    void *span = memory_span_quietly(memory, address, size, access);
    return !span && file_pages_catch_up(call->machine, address, size)
               ? memory_span_quietly(memory, address, size, access)
               : span;
}

void *guest_span(Call *call, uint32_t address, uint64_t size, Access access) {
    void *span = guest_room(call, address, size, access);
    if (span && access & ACCESS_WRITE) memory_announce_write(call->machine->memory, address, size);
    return span;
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
