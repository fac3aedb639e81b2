#include "debugger/gdb/inspect.h"

#include "exec/memory/mmu.h"

#include <inttypes.h>

bool select_thread(Stub *stub, const char *text) {
    uint32_t id;
    if (!*text || !take_thread(stub, text + 1, &id)) return false;
    if (*text == 'c') stub->resumed_thread = id;
    if (*text == 'g' && id) control_select(stub->control, thread_numbered(stub->machine, id - 1));
    return say(stub, "OK");
}

bool thread_is_alive(Stub *stub, const char *text) {
    return take_thread(stub, text, &(uint32_t){0}) && say(stub, "OK");
}

bool list_threads(Stub *stub, const char *text) {
    (void)text;
    for (unsigned i = 0; i < stub->machine->state.thread_count; i++)
        fprintf(stub->reply, "%c%x", i ? ',' : 'm', stub->machine->threads[i]->number + 1);
    return true;
}

bool current_thread(Stub *stub, const char *text) {
    return *text || fprintf(stub->reply, "QC%x", control_thread(stub->control)->number + 1) > 0;
}

static void print_register(Stub *stub, unsigned number) {
    uint8_t bytes[MAX_REGISTER_BYTES];
    target_read(&stub->target, &control_thread(stub->control)->cpu, number, bytes);
    print_hex(stub->reply, bytes, target_register_bytes(&stub->target, number));
}

bool read_register(Stub *stub, const char *text) {
    uint32_t number;
    if (!take_number(&text, '\0', &number) || number >= stub->target.count + stub->target.view_count) return false;
    print_register(stub, number);
    return true;
}

bool read_registers(Stub *stub, const char *text) {
    for (unsigned number = 0; !*text && number < stub->target.count; number++) print_register(stub, number);
    return !*text;
}

static bool write_state(Stub *stub, Location location, const uint8_t *bytes) {
    Control *control = stub->control;
    bool in_past = control_now(control) < control->latest;
    if (!control_write(control, location, bytes)) return false;
    if (in_past) fputs("hexsim: the debugger has changed the past, so the future is dropped\n", stderr);
    return true;
}

bool write_register(Stub *stub, const char *text) {
    uint32_t number;
    uint8_t bytes[MAX_VECTOR_BYTES] = {0};
    return take_number(&text, '=', &number) && number < stub->target.count &&
           read_hex(text, bytes, target_register_bytes(&stub->target, number)) &&
           write_state(stub, target_prepare_write(&control_thread(stub->control)->cpu, number, bytes), bytes) &&
           say(stub, "OK");
}

// Some registers are views of others, so only those that the debugger has changed are written.
bool write_registers(Stub *stub, const char *text) {
    const Target *target = &stub->target;
    const Cpu *cpu = &control_thread(stub->control)->cpu;
    uint8_t before[MAX_TRANSFER], after[MAX_TRANSFER];
    size_t end = 0;
    for (unsigned number = 0; number < target->count; end += target_register_bytes(target, number++))
        target_read(target, cpu, number, before + end);
    if (!read_hex(text, after, end)) return false;
    for (size_t number = 0, at = 0, size; at < end; number++, at += size) {
        uint8_t bytes[MAX_VECTOR_BYTES] = {0};
        size = target_register_bytes(target, number);
        memcpy(bytes, after + at, size);
        if (memcmp(bytes, before + at, size) != 0 &&
            !write_state(stub, target_prepare_write(cpu, number, bytes), bytes))
            return false;
    }
    return say(stub, "OK");
}

// It may be cut short.
bool read_memory(Stub *stub, const char *text) {
    uint32_t address, size, done = 0;
    if (!take_number(&text, ',', &address) || !take_number(&text, '\0', &size)) return false;
    const Cpu *cpu = &control_thread(stub->control)->cpu;
    for (uint8_t byte;
         done < size && done < MAX_TRANSFER && location_read(cpu, memory_location(address + done, 1), &byte); done++)
        print_hex(stub->reply, &byte, 1);
    return done > 0;
}

bool write_memory(Stub *stub, const char *text) {
    uint32_t address, size;
    uint8_t bytes[MAX_TRANSFER];
    return take_number(&text, ',', &address) && take_number(&text, ':', &size) && size <= sizeof bytes &&
           read_hex(text, bytes, size) && write_state(stub, memory_location(address, size), bytes) && say(stub, "OK");
}

// -1 if nothing is there.
static int permissions_at(const Cpu *cpu, uint32_t address) {
    uint32_t physical = mmu_locate(cpu, address);
    return memory_is_mapped(cpu->memory, physical) ? (int)memory_permissions(cpu->memory, physical) : -1;
}

// The pages around an address that are all alike.
bool describe_region(Stub *stub, const char *text) {
    const Cpu *cpu = &control_thread(stub->control)->cpu;
    uint32_t start;
    if (!take_number(&text, '\0', &start)) return false;
    start &= -PAGE_BYTES;
    uint64_t end = start;
    int permissions = permissions_at(cpu, start);
    while (start && permissions_at(cpu, start - PAGE_BYTES) == permissions) start -= PAGE_BYTES;
    while (end <= UINT32_MAX && permissions_at(cpu, end) == permissions) end += PAGE_BYTES;
    fprintf(stub->reply, "start:%x;size:%" PRIx64 ";", start, end - start);
    if (permissions >= 0)
        fprintf(stub->reply, "permissions:%s%s%s;", permissions & ACCESS_READ ? "r" : "",
                permissions & ACCESS_WRITE ? "w" : "", permissions & ACCESS_EXECUTE ? "x" : "");
    return true;
}

bool program_offsets(Stub *stub, const char *text) {
    uint32_t bias = stub->machine->images[0]->bias;
    return !*text && fprintf(stub->reply, "Text=%x;Data=%x;Bss=%x", bias, bias, bias) > 0;
}
