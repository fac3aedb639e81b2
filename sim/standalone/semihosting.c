// Semihosting: trap0(#0) asks the host for the service that r0 numbers. This file has what all calls share.
#include "sim/standalone/semihosting.h"

#include "sim/standalone/events.h"
#include "exec/memory/mmu.h"
#include "exec/memory/watcher.h"

#include <inttypes.h>

typedef enum ResultKind {
    RESULT_NOTHING, // unless it fails
    RESULT_NUMBER,
    RESULT_HANDLE,    // 0 on failure, instead of -1
    RESULT_TRUTH,     // likewise
    RESULT_REMAINDER, // of the count in the third word, which is all left on failure
    RESULT_PAIR,
} ResultKind;

typedef struct Service {
    uint32_t number;
    const char *name;
    int64_t (*serve)(Request *request); // or NULL if there is nothing to do
    unsigned words;
    ResultKind result;
} Service;

static const Service services[] = {
#define CALL(number, name, words, result) {number, #name, semihost_##name, words, RESULT_##result},
#define IDLE(number, name) {number, #name, NULL, 0, RESULT_NOTHING},
#include "sim/standalone/calls.def"
};

static const Service *service_of(const Thread *thread) {
    for (const Service *service = services; service < services + sizeof services / sizeof *services; service++)
        if (service->number == thread->cpu.reg[REG_R0]) return service;
    return NULL;
}

int64_t request_span(Request *request, uint32_t address, uint32_t size, Access access, void **span) {
    Cpu *cpu = &request->thread->cpu;
    if ((uint64_t)address + size > 1ULL << 32) return -EFAULT;
    Translation found = mmu_translate(cpu, address, ACCESS_NONE);
    if (cause_is_miss(found.cause)) {
        // Only the guest knows where the page belongs. If it cannot be asked, one to one is the best guess.
        if (cpu->system->has_vectors && !(*ssr_of(request->thread) & SSR_EX)) {
            Cause cause = access == ACCESS_WRITE ? CAUSE_STORE_MISSED : CAUSE_LOAD_MISSED;
            cpu->event = (Event){.cause = cause, .packet = cpu->event.packet, .address = address, .size = size};
            return REQUEST_MISSED;
        }
        found = (Translation){.physical = address, .page_bytes = PAGE_BYTES};
    }
    if (found.cause) return -EFAULT;
    uint32_t room = found.page_bytes - address % found.page_bytes, count = size < room ? size : room;
    *span = memory_span_quietly(cpu->memory, found.physical, count, access);
    return *span ? (int64_t)count : -ENOMEM;
}

static int64_t copy(Request *request, uint32_t address, char *bytes, uint32_t size, Access access) {
    for (int64_t done = 0, count; done < size; done += count) {
        void *span = NULL;
        OR_FAIL(count = request_span(request, address + done, size - done, access, &span));
        memcpy(access == ACCESS_WRITE ? span : bytes + done, access == ACCESS_WRITE ? bytes + done : span, count);
        if (access == ACCESS_WRITE) memory_announce_write(request->machine->memory, address + done, count);
    }
    return 0;
}

int64_t request_read(Request *request, uint32_t address, void *to, uint32_t size) {
    return copy(request, address, to, size, ACCESS_READ);
}

int64_t request_write(Request *request, uint32_t address, const void *from, uint32_t size) {
    return copy(request, address, (char *)from, size, ACCESS_WRITE);
}

int64_t request_text(Request *request, uint32_t address, uint32_t length, char *text, size_t size) {
    for (size_t i = 0; i < size; i++) {
        text[i] = '\0';
        if (i < length) OR_FAIL(request_read(request, address + i, &text[i], 1));
        if (!text[i]) return 0;
    }
    return -ENAMETOOLONG;
}

void describe_call(const Thread *thread, FILE *out) {
    const Service *service = service_of(thread);
    const uint32_t *reg = thread->cpu.reg;
    uint32_t words[4];
    if (!service) {
        fprintf(out, "call_%#x()", reg[REG_R0]);
        return;
    }
    fprintf(out, "%s(", service->name);
    bool readable = mmu_peek(&thread->cpu, reg[REG_R0 + 1], words, service->words * sizeof *words);
    for (unsigned i = 0; readable && i < service->words; i++) fprintf(out, "%s%#x", i ? ", " : "", words[i]);
    fputc(')', out);
}

bool semihost_list_uses(Machine *machine, Thread *thread, uint32_t trap, CallUseVisitor *visit, void *context) {
    (void)machine;
    const Service *service = trap ? NULL : service_of(thread);
    uint32_t block = thread->cpu.reg[REG_R0 + 1], words[3];
    if (!service) return true;
    CallUse use = {USE_READ, service->name, block, service->words * sizeof *words};
    if (service->serve == semihost_writec) use.size = 1;
    if (service->serve == semihost_write0) use.kind = USE_TEXT;
    if (service->serve == semihost_writecreg) use = (CallUse){USE_REGISTER, service->name, REG_R0 + 1, 0};
    if (service->serve == semihost_exit) use = (CallUse){USE_REGISTER, service->name, REG_R0 + 2, 0};
    if (!visit(context, &use)) return false;
    if (service->serve == semihost_exit || service->serve == semihost_exit_extended)
        return visit(context, &(CallUse){.kind = USE_EXIT});
    bool writes = service->serve == semihost_write;
    if (!(writes || service->serve == semihost_read) || !mmu_peek(&thread->cpu, block, words, sizeof words))
        return true;
    return visit(context, &(CallUse){writes ? USE_READ : USE_WRITE, service->name, words[1], words[2]});
}

static void trace(const Thread *thread, int64_t result, FILE *out) {
    describe_call(thread, out);
    if (result < 0)
        fprintf(out, " = -1 %s\n", strerrorname_np((int)-result));
    else
        fprintf(out, " = %" PRId64 "\n", result);
}

static int64_t serve(const Service *service, Request *request) {
    const uint32_t *reg = request->thread->cpu.reg;
    if (!service) {
        machine_notice(request->machine, "semihosting call %#x is not supported; it fails with ENOSYS", reg[REG_R0]);
        return -ENOSYS;
    }
    memcpy(request->arg, &reg[REG_R0 + 1], sizeof request->arg);
    OR_FAIL(request_read(request, reg[REG_R0 + 1], request->arg, service->words * sizeof *request->arg));
    request->has_words = true;
    return service->serve ? service->serve(request) : 0;
}

static void give_result(const Request *request, ResultKind kind, int64_t result) {
    uint32_t *reg = request->thread->cpu.reg;
    cpu_define(&request->thread->cpu, REG_R0 + 1);
    if (result < 0) {
        reg[REG_R0] = kind == RESULT_HANDLE || kind == RESULT_TRUTH ? 0 : UINT32_MAX;
        if (kind == RESULT_REMAINDER && request->has_words) reg[REG_R0] = request->arg[2];
        reg[REG_R0 + 1] = board_of(request->machine)->last_error = (int32_t)-result;
    } else if (kind != RESULT_NOTHING) {
        reg[REG_R0] = result;
        // A handle of 0 with no error is the end of a directory.
        if (kind == RESULT_PAIR || (kind == RESULT_HANDLE && !result)) reg[REG_R0 + 1] = result >> 32;
    }
}

void semihost(Machine *machine, Thread *thread) {
    Cpu *cpu = &thread->cpu;
    Task *task = task_of(thread);
    Progress *progress = &task->progress[!!(*ssr_of(thread) & SSR_EX)];
    if (progress->packet != cpu->event.packet || progress->block != cpu->reg[REG_R0 + 1])
        *progress = (Progress){.packet = cpu->event.packet, .block = cpu->reg[REG_R0 + 1]};
    cpu->reg[REG_RESERVATION] = 0;
    const Service *service = service_of(thread);
    Request request = {machine, machine->host, thread, .progress = progress};
    int64_t result = serve(service, &request);
    task->blocked = result == REQUEST_BLOCKED;
    if (result == REQUEST_MISSED) {
        cpu->reg[REG_PC] = cpu->event.packet;
        take_exception(machine, thread, STOP_FAULT);
    } else if (!task->blocked) {
        *progress = (Progress){0};
        if (machine->options.strace && machine->state.halt.kind != HALT_FAULT)
            trace(thread, result, machine->options.strace);
        give_result(&request, service ? service->result : RESULT_NUMBER, result);
    }
}
