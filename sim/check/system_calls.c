#include "sim/check/system_calls.h"

#include "sim/check/findings.h"
#include "sim/check/leaks.h"
#include "exec/memory/mmu.h"

static bool check_register(Checker *checker, const CallUse *use) {
    uint32_t *undefined = &checker->cpu->shadow.undefined[use->address];
    if (!*undefined) return true;
    bool goes_on = finding_is_passed(checker);
    if (finding_begin(checker, CHECK_UNINIT, "undefined argument")) {
        finding_say(checker, "%s takes r%u = 0x%08x, whose bits 0x%08x are undefined", use->call, use->address,
                    checker->cpu->reg[use->address], *undefined);
        goes_on = finding_end(checker, NO_OPERAND);
    }
    if (goes_on) *undefined = 0;
    return goes_on;
}

// As far as the call could go before it fails. A text ends with its zero.
static Extent reach_of(const Cpu *cpu, const CallUse *use) {
    uint32_t size = 0;
    for (uint8_t byte = 1; use->kind == USE_TEXT && byte && mmu_peek(cpu, use->address + size, &byte, 1);) size++;
    while (size < use->size && use->address + size >= use->address &&
           memory_permissions(cpu->memory, mmu_locate(cpu, use->address + size)))
        size += PAGE_BYTES - (use->address + size) % PAGE_BYTES;
    return (Extent){use->address, use->kind == USE_TEXT || size < use->size ? size : use->size};
}

static bool check_bytes(Checker *checker, const CallUse *use) {
    Extent extent = reach_of(checker->cpu, use);
    const char *verb = use->kind == USE_WRITE ? "may write" : "reads";
    uint32_t offset = checks(checker, CHECK_HEAP) ? shadow_find(checker, MAP_FORBIDDEN, extent) : extent.size;
    if (offset < extent.size) {
        checker->stray.is_watched = false;
        if (!finding_begin(checker, CHECK_HEAP, NULL)) return true;
        finding_title_at(checker, extent.address + offset);
        finding_say(checker, "%s %s %u bytes at 0x%08x, but ", use->call, verb, extent.size, extent.address);
        finding_say_position(checker, extent.address + offset);
        return finding_end(checker, NO_OPERAND);
    }
    if (use->kind == USE_WRITE || !checks(checker, CHECK_UNINIT)) return true;
    offset = shadow_find(checker, MAP_UNDEFINED, extent);
    if (offset == extent.size || !finding_begin(checker, CHECK_UNINIT, "undefined bytes in a call")) return true;
    finding_say(checker, "%s reads %u bytes at 0x%08x, of which byte %u is undefined", use->call, extent.size,
                extent.address, offset);
    if (heap_owns(checker, extent.address + offset)) {
        finding_say(checker, ": ");
        finding_say_position(checker, extent.address + offset);
    }
    finding_advise(checker,
                   "To find where it came from in the debugger: watch *(char *)0x%08x, then reverse-continue.\n",
                   extent.address + offset);
    return finding_end(checker, NO_OPERAND);
}

bool check_use(Checker *checker, const CallUse *use) {
    if (use->kind == USE_EXIT) return !checks(checker, CHECK_LEAKS) || check_leaks(checker);
    return use->kind == USE_REGISTER ? check_register(checker, use) : check_bytes(checker, use);
}

static bool visit_use(void *checker, const CallUse *use) { return check_use(checker, use); }

bool check_system_call(Checker *checker, uint32_t trap) {
    Machine *machine = checker->machine;
    return machine->os->list_uses(machine, machine_thread(machine), trap, visit_use, checker);
}

void report_stray(Checker *checker, CpuStop stop) {
    if (!finding_begin(checker, CHECK_HEAP, NULL)) return;
    finding_title_at(checker, checker->stray.address);
    finding_say(checker, "%s has %s where it should not: ", stop == STOP_LONG_PACKET ? "the copy" : "the system",
                checker->stray.is_load ? "read" : "written");
    finding_say_position(checker, checker->stray.address);
    finding_end_late(checker, stop);
}
