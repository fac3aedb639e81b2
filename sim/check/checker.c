#include "sim/check/checker.h"

#include "sim/check/findings.h"
#include "sim/check/packets.h"
#include "sim/check/replacements.h"
#include "sim/check/stack.h"
#include "sim/check/suppressions.h"
#include "sim/check/system_calls.h"
#include "sim/check/traces.h"
#include "sim/check/trials.h"
#include "sim/core/memory_limit.h"
#include "sim/core/notices.h"
#include "loader/symbols.h"
#include "exec/memory/budget.h"
#include "exec/memory/soft_tlb.h"
#include "exec/memory/views.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

static Checker *checker_of(const Machine *machine) { return (Checker *)machine->monitor; }

// What happens to memory behind the guest's back.

static void note_stray(Checker *checker, Extent extent, bool is_load) {
    if (!checker->stray.is_watched || checker->stray.is_found || !checks(checker, CHECK_HEAP)) return;
    uint32_t offset = shadow_find(checker, MAP_FORBIDDEN, extent);
    checker->stray.is_found = offset < extent.size;
    checker->stray.is_load = is_load;
    checker->stray.address = extent.address + offset;
}

// Only what is undefined is touched, since most of what the host writes has shadows that have never taken memory.
static void on_write(void *checker, uint32_t address, uint64_t size) {
    Extent extent = {address, MIN(size, UINT32_MAX)};
    note_stray(checker, extent, false);
    if (checks(checker, CHECK_UNINIT) && shadow_find(checker, MAP_UNDEFINED, extent) < extent.size)
        shadow_define(checker, extent, true);
}

static void on_copy(void *checker, uint32_t to, uint32_t from, uint32_t size) {
    note_stray(checker, (Extent){to, size}, false);
    note_stray(checker, (Extent){from, size}, true);
    shadow_copy(checker, to, from, size);
}

static void on_unmap(void *checker, uint32_t address, uint64_t size) { shadow_reset(checker, address, size); }

// Compiled code reaches the shadows of these pages by itself, so they are committed and count as changed.
static bool on_admit(void *checker, uint32_t address, Access access) {
    return shadow_span(checker, MAP_FORBIDDEN, (Extent){address, 1}, access) &&
           shadow_span(checker, MAP_UNDEFINED, (Extent){address, 1}, access);
}

// The monitor.

static void forget_program(Checker *checker) {
    Monitor *monitor = &checker->monitor;
    for (unsigned i = 0; i < MONITOR_MEMORIES; i++) {
        memory_destroy(monitor->memories[i]);
        page_store_close(monitor->stores[i]);
        monitor->memories[i] = NULL, monitor->stores[i] = NULL;
    }
    FOR_EACH_ENTRY(entry, &checker->verdicts) {
        if (entry->value) hash_table_release(entry->value);
        free(entry->value);
    }
    hash_table_release(&checker->verdicts);
    hash_table_release(&checker->replacements);
    hash_table_release(&checker->roundings);
    traces_release(checker);
    checker->verdicts = checker->replacements = checker->roundings = (HashTable){0};
    checker->heap = (HeapState){0};
    checker->images_seen = 0;
}

static void restored(Monitor *monitor) {
    Checker *checker = (Checker *)monitor;
    checker->excused.is_set = checker->stray.is_watched = checker->stray.is_found = false;
    checker->origin_count = 0;
}

static bool restart(Monitor *monitor, Failure *failure) {
    Checker *checker = (Checker *)monitor;
    forget_program(checker);
    restored(monitor);
    for (unsigned i = 0; i < MONITOR_MEMORIES; i++) {
        Memory *memory = monitor->memories[i] = memory_create();
        if (!memory || !memory_admit_scratch_page(memory))
            return fail(failure, FAILURE_SIMULATOR, "cannot reserve the checker's address space: %s", strerror(errno));
        memory_map_all(memory, 0);
        if (i < MAP_COUNT)
            monitor->inspector.distances[i] = (int64_t)((uintptr_t)memory - (uintptr_t)checker->machine->memory);
    }
    checker->soft_tlb = memory_soft_tlb(checker->machine->memory);
    memory_set_watcher(checker->machine->memory, &checker->watcher);
    return true;
}

static void resume(Monitor *monitor, Thread *thread) {
    Checker *checker = (Checker *)monitor;
    Machine *machine = checker->machine;
    size_t symbols = 1;
    checker->cpu = &thread->cpu;
    checker->packets_of_others = machine->state.counters.packets - thread->cpu.counters.packets;
    thread->cpu.inspector = &monitor->inspector;
    if (!checker->images_seen && machine->image_count == 1 && checks(checker, CHECK_HEAP))
        symbols_all(machine->images[0], &symbols);
    if (!symbols) machine_notice(machine, "the program has no symbols, so its malloc cannot be found and checked");
    checker->lacks_memory |= !replacements_find(checker);
    if (!thread->cpu.shadow.stack.is_settled && checks(checker, CHECK_OF_FRAMES)) stack_enter(checker);
}

static void served(Monitor *monitor, CpuStop stop) {
    Checker *checker = (Checker *)monitor;
    Machine *machine = checker->machine;
    bool is_same_thread = &machine_thread(machine)->cpu == checker->cpu;
    for (unsigned i = 0; i < MONITOR_MEMORIES; i++)
        checker->lacks_memory |= monitor->memories[i] && memory_take_shortage(monitor->memories[i]);
    if (checker->lacks_memory)
        machine_lack_memory(machine);
    else if (machine_halted(machine) || !is_same_thread)
        ;
    else if (stop == STOP_FAULT && checker->cpu->event.cause == CAUSE_FINDING)
        finding_halt(checker, stop);
    else if (checker->stray.is_found && stop != STOP_FAULT)
        report_stray(checker, stop);
    checker->stray.is_watched = checker->stray.is_found = false;
}

static bool is_origin(const Monitor *monitor, uint32_t address, uint32_t size) {
    const Checker *checker = (const Checker *)monitor;
    for (const Extent *origin = checker->origins; origin < checker->origins + checker->origin_count; origin++)
        if (extent_holds(*origin, address) || (origin->size && extent_holds((Extent){address, size}, origin->address)))
            return true;
    return false;
}

bool checker_create(Machine *machine, const CheckOptions *options, Failure *failure) {
    Checker *checker = calloc(1, sizeof *checker);
    if (!checker) return fail(failure, FAILURE_SIMULATOR, "out of memory");
    Monitor *monitor = machine->monitor = &checker->monitor;
    checker->machine = machine;
    checker->options = *options;
    checker->watcher = (MemoryWatcher){on_write, on_copy, on_unmap, on_admit, checker};
    monitor->inspector.checks = options->checks;
    packets_connect(&monitor->inspector);
    monitor->finding = &checker->finding;
    monitor->state = &checker->heap, monitor->state_bytes = sizeof checker->heap;
    monitor->restart = restart, monitor->restored = restored;
    monitor->resume = resume, monitor->served = served, monitor->is_origin = is_origin;
    if (!(checker->workshop = workshop_create()) || !(checker->progress = progress_create()))
        return fail(failure, FAILURE_SIMULATOR, "out of memory");
    return !options->suppressions || (checker->suppressions = suppressions_read(options->suppressions, failure));
}

void checker_destroy(Machine *machine) {
    Checker *checker = checker_of(machine);
    if (!checker) return;
    forget_program(checker);
    suppressions_destroy(checker->suppressions);
    free(checker->workshop);
    free(checker->progress);
    free(checker);
    machine->monitor = NULL;
}

// For the front ends.

Findings checker_findings(const Machine *machine) {
    const Checker *checker = checker_of(machine);
    return checker && checker->counting_process == getpid() ? checker->findings : (Findings){0};
}

void checker_add_buffer(Machine *machine, uint32_t address, uint32_t size, uint32_t before, uint32_t after) {
    Checker *checker = checker_of(machine);
    if (!checker) return;
    shadow_mark(checker, (Extent){address - before, before}, BYTES_FORBIDDEN);
    shadow_mark(checker, (Extent){address, size}, BYTES_DEFINED);
    shadow_mark(checker, (Extent){address + size, after}, BYTES_FORBIDDEN);
    heap_declare(checker, BLOCK_BUFFER, (Extent){address, size}, 0);
}

void checker_free_buffer(Machine *machine, uint32_t address) {
    Checker *checker = checker_of(machine);
    uint32_t number = checker ? heap_find_declared(checker, BLOCK_BUFFER, address) : 0;
    if (number && !heap_block(checker, number)->is_freed) heap_free(checker, number, 0);
}

uint32_t checker_first_undefined(Machine *machine, uint32_t address, uint32_t size) {
    Checker *checker = checker_of(machine);
    return checker && checks(checker, CHECK_UNINIT) ? shadow_find(checker, MAP_UNDEFINED, (Extent){address, size})
                                                    : size;
}

void checker_define(Machine *machine, uint32_t address, uint32_t size, bool is_defined) {
    if (checker_of(machine)) shadow_define(checker_of(machine), (Extent){address, size}, is_defined);
}
