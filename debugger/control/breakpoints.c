#include "debugger/control/breakpoints.h"

#include "debugger/values/expression.h"
#include "sim/core/handler_entry.h"
#include "sim/core/monitor.h"
#include "base/allocate.h"

static bool is_watching(const Breakpoint *breakpoint) { return is_watchpoint(breakpoint) && !breakpoint->disabled; }

static unsigned accesses_of(const Breakpoint *breakpoint) {
    return breakpoint->kind == WATCH_ACCESS ? ACCESS_READ | ACCESS_WRITE
           : breakpoint->kind == WATCH_READ ? ACCESS_READ
                                            : ACCESS_WRITE;
}

static bool breaks_at(const Breakpoint *breakpoint, uint32_t address) {
    for (unsigned i = 0; !breakpoint->disabled && i < breakpoint->places.count; i++)
        if (breakpoint->places.addresses[i] == address) return true;
    return false;
}

static bool names_register(const Cpu *cpu, const Packet *packet, Location location, unsigned accesses) {
    for (const Insn *insn = packet->insns; insn < packet->insns + packet->insn_count; insn++) {
        for (unsigned i = 0; i < insn->row->reg_count; i++) {
            unsigned used = (insn_reads(insn, i) ? ACCESS_READ : 0) | (insn_writes(insn, i) ? ACCESS_WRITE : 0);
            bool aliased = insn->reg[i] == REG_P3_0 && reg_is_predicate(location.reg);
            if (used & accesses && (aliased || location_covers_register(cpu, location, insn->reg[i]))) return true;
        }
    }
    return false;
}

static bool may_touch(const Cpu *cpu, const Packet *packet, const Breakpoint *breakpoint) {
    Location location = breakpoint->watched.location;
    if (location.space != SPACE_REGISTERS || location.reg >= REG_SYSTEM) return false; // those are slow anyway
    if (is_vector_register(location.reg) && packet->flags & ROW_ALL_VECTORS) return true;
    // Registers such as USR and PC change without being named.
    return (reg_is_control(location.reg) && !cpu_is_plain(location.reg, ACCESS_READ)) ||
           names_register(cpu, packet, location, accesses_of(breakpoint));
}

static bool filters_packet(void *context, const Packet *packet) {
    const BreakpointTable *table = context;
    const Cpu *cpu = &machine_thread(table->machine)->cpu;
    for (const Breakpoint *breakpoint = table->first; breakpoint; breakpoint = breakpoint->next)
        if (breaks_at(breakpoint, packet->address) || (is_watching(breakpoint) && may_touch(cpu, packet, breakpoint)))
            return true;
    return table->has_goal && table->goal == packet->address;
}

static bool overlaps(Location location, uint32_t address, uint32_t size) {
    return location.space == SPACE_MEMORY &&
           (address - location.offset < location.size || location.offset - address < size);
}

static bool filters_page(void *context, uint32_t page, Access access) {
    for (const Breakpoint *breakpoint = ((const BreakpointTable *)context)->first; breakpoint;
         breakpoint = breakpoint->next)
        if (is_watching(breakpoint) && accesses_of(breakpoint) & access &&
            overlaps(breakpoint->watched.location, page << PAGE_BITS, PAGE_BYTES))
            return true;
    return false;
}

void breakpoints_open(BreakpointTable *table, Machine *machine) {
    *table = (BreakpointTable){.machine = machine, .filter = {filters_packet, filters_page, table}};
}

void breakpoints_close(BreakpointTable *table) {
    while (table->first) breakpoints_remove(table, table->first);
    if (table->machine->memory) memory_set_debug_filter(table->machine->memory, NULL);
}

static char *copy_of(const char *text) { return text ? allocated(strdup(text)) : NULL; }

Breakpoint *breakpoints_add(BreakpointTable *table, const Breakpoint *model) {
    size_t size = model->watched.location.size;
    Breakpoint *breakpoint = calloc(1, sizeof *breakpoint + 3 * size), **last = &table->first;
    if (!breakpoint) return NULL;
    *breakpoint = *model;
    breakpoint->number = ++table->last_number;
    breakpoint->text = copy_of(model->text);
    breakpoint->condition = copy_of(model->condition);
    breakpoint->seen = (uint8_t *)(breakpoint + 1);
    breakpoint->previous = breakpoint->seen + size;
    breakpoint->scratch = breakpoint->previous + size;
    while (*last) last = &(*last)->next;
    table->debug_filter_is_stale = true;
    return *last = breakpoint;
}

void breakpoints_remove(BreakpointTable *table, Breakpoint *breakpoint) {
    Breakpoint **link = &table->first;
    while (*link != breakpoint) link = &(*link)->next;
    *link = breakpoint->next;
    free(breakpoint->text);
    free(breakpoint->condition);
    free(breakpoint);
    table->debug_filter_is_stale = true;
}

void breakpoints_enable(BreakpointTable *table, Breakpoint *breakpoint, bool enabled) {
    breakpoint->disabled = !enabled;
    table->debug_filter_is_stale = true;
}

void breakpoint_set_condition(Breakpoint *breakpoint, const char *condition) {
    free(breakpoint->condition);
    breakpoint->condition = copy_of(condition);
}

// The last goal stays in the filter, since removing it would cost all translated code once more.
void breakpoints_set_goal(BreakpointTable *table, uint32_t address) {
    table->debug_filter_is_stale |= !table->has_goal || table->goal != address;
    table->has_goal = true;
    table->goal = address;
}

// What cannot be read, for the time being, counts as unchanged.
static bool read_watched(const BreakpointTable *table, const Breakpoint *breakpoint, uint8_t *to) {
    const Thread *thread = thread_numbered(table->machine, breakpoint->thread);
    if (!thread && breakpoint->watched.location.space == SPACE_MEMORY) thread = machine_thread(table->machine);
    return thread && location_read(&thread->cpu, breakpoint->watched.location, to);
}

void breakpoints_prepare(BreakpointTable *table) {
    Memory *memory = table->machine->memory;
    if (memory && (table->debug_filter_is_stale || !memory_debug_filter(memory)))
        memory_set_debug_filter(memory, &table->filter);
    table->debug_filter_is_stale = false;
    for (Breakpoint *breakpoint = table->first; memory && breakpoint; breakpoint = breakpoint->next) {
        breakpoint->accessed = false;
        if (is_watching(breakpoint)) read_watched(table, breakpoint, breakpoint->seen);
    }
}

unsigned breakpoint_level(const Breakpoint *breakpoint, const Thread *thread) {
    for (unsigned i = 0; i < breakpoint->places.count; i++)
        if (breakpoint->places.addresses[i] == thread->cpu.reg[REG_PC]) return breakpoint->places.levels[i];
    return 0;
}

static bool condition_holds(const BreakpointTable *table, const Breakpoint *breakpoint) {
    if (!breakpoint->condition) return true;
    const Thread *thread = machine_thread(table->machine);
    Scope scope = scope_of(table->machine, thread);
    scope.frame.inlined = breakpoint_level(breakpoint, thread);
    Type real = base_type(BASE_FLOAT, sizeof(double)); // so that a fraction is true
    uint64_t bits;
    return !expression_as(&scope, breakpoint->condition, &real, &bits) || float_from_bits(bits, real.base_size) != 0;
}

static bool catches(const Breakpoint *breakpoint, const Thread *thread) {
    const HandlerEntry *entry = breakpoint->disabled ? NULL : handler_entry(thread, &thread->cpu);
    return entry && breakpoint->kind == (entry->kind == ENTRY_BY_INTERRUPT ? CATCH_INTERRUPT : CATCH_EXCEPTION) &&
           (breakpoint->event < 0 || (unsigned)breakpoint->event == entry->number);
}

bool may_be_caught(const BreakpointTable *table) {
    for (const Breakpoint *breakpoint = table->first; breakpoint; breakpoint = breakpoint->next)
        if (catches(breakpoint, machine_thread(table->machine))) return true;
    return false;
}

Breakpoint *breakpoint_at_pc(const BreakpointTable *table) {
    const Thread *thread = machine_thread(table->machine);
    for (Breakpoint *breakpoint = table->first; breakpoint; breakpoint = breakpoint->next)
        if ((breaks_at(breakpoint, thread->cpu.reg[REG_PC]) || catches(breakpoint, thread)) &&
            condition_holds(table, breakpoint))
            return breakpoint;
    return NULL;
}

bool has_watchpoints(const BreakpointTable *table) {
    for (const Breakpoint *breakpoint = table->first; breakpoint; breakpoint = breakpoint->next)
        if (is_watching(breakpoint)) return true;
    return false;
}

static bool reaches(const DataAccess *access, Location location) {
    if (!overlaps(location, access->address, access->size)) return false;
    for (unsigned i = 0; i < access->size; i++)
        if ((!access->stores || access->enabled[i]) && overlaps(location, access->address + i, 1)) return true;
    return false;
}

// Under the checker, becoming undefined or being freed is a change, though the value stays.
static bool spoils(const Machine *machine, const Cpu *cpu, const Packet *packet, const Breakpoint *breakpoint) {
    Location location = breakpoint->watched.location;
    if (!machine->monitor || breakpoint->kind == WATCH_READ) return false;
    if (location.space == SPACE_MEMORY)
        return machine->monitor->is_origin(machine->monitor, location.offset, location.size);
    return location.space == SPACE_REGISTERS && location.reg < REG_VECTOR_END && cpu->shadow.undefined[location.reg] &&
           breakpoint->thread == machine_thread(machine)->number && names_register(cpu, packet, location, ACCESS_WRITE);
}

void breakpoints_observe(BreakpointTable *table, const Cpu *cpu, const PacketRecord *record) {
    for (Breakpoint *breakpoint = table->first; breakpoint; breakpoint = breakpoint->next) {
        breakpoint->spoiled = is_watching(breakpoint) && spoils(table->machine, cpu, &record->packet, breakpoint);
        breakpoint->accessed |= breakpoint->spoiled;
        if (!is_watching(breakpoint) || breakpoint->kind == WATCH_CHANGE) continue;
        Location location = breakpoint->watched.location;
        if (breakpoint->thread == machine_thread(table->machine)->number)
            breakpoint->accessed |= names_register(cpu, &record->packet, location, accesses_of(breakpoint));
        for (const DataAccess *access = record->accesses; access < record->accesses + record->access_count; access++)
            breakpoint->accessed |=
                accesses_of(breakpoint) & (access->stores ? ACCESS_WRITE : ACCESS_READ) && reaches(access, location);
    }
}

// Comparing values also catches what the operating system writes.
Breakpoint *watchpoint_triggered(BreakpointTable *table) {
    Breakpoint *found = NULL;
    for (Breakpoint *breakpoint = table->first; breakpoint; breakpoint = breakpoint->next) {
        if (!is_watching(breakpoint)) continue;
        size_t size = breakpoint->watched.location.size;
        bool changed = read_watched(table, breakpoint, breakpoint->scratch) &&
                       memcmp(breakpoint->scratch, breakpoint->seen, size) != 0;
        if (changed || breakpoint->accessed) memcpy(breakpoint->previous, breakpoint->seen, size);
        if (changed) memcpy(breakpoint->seen, breakpoint->scratch, size);
        if (!found && (breakpoint->accessed || (changed && breakpoint->kind != WATCH_READ)) &&
            condition_holds(table, breakpoint))
            found = breakpoint;
        breakpoint->accessed = false;
    }
    return found;
}
