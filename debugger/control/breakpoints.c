#include "debugger/control/breakpoints.h"

#include "debugger/values/expression.h"
#include "base/allocate.h"

static bool is_watching(const Point *point) { return point->kind != POINT_BREAK && !point->disabled; }

static unsigned accesses_of(const Point *point) {
    return point->kind == POINT_ACCESS ? ACCESS_READ | ACCESS_WRITE
           : point->kind == POINT_READ ? ACCESS_READ
                                       : ACCESS_WRITE;
}

static bool breaks_at(const Point *point, uint32_t address) {
    for (unsigned i = 0; !point->disabled && i < point->address_count; i++)
        if (point->addresses[i] == address) return true;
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

static bool may_touch(const Cpu *cpu, const Packet *packet, const Point *point) {
    Location location = point->watched.location;
    if (location.space != SPACE_REGISTERS || location.reg >= REG_SYSTEM) return false; // those are slow anyway
    if (is_vector_register(location.reg) && packet->flags & ROW_ALL_VECTORS) return true;
    // Registers such as USR and PC change without being named.
    return (reg_is_control(location.reg) && !cpu_is_plain(location.reg, ACCESS_READ)) ||
           names_register(cpu, packet, location, accesses_of(point));
}

static bool bars_packet(void *context, const Packet *packet) {
    const Points *points = context;
    const Cpu *cpu = &machine_thread(points->machine)->cpu;
    for (const Point *point = points->first; point; point = point->next)
        if (breaks_at(point, packet->address) || (is_watching(point) && may_touch(cpu, packet, point))) return true;
    return points->has_goal && points->goal == packet->address;
}

static bool overlaps(Location location, uint32_t address, uint32_t size) {
    return location.space == SPACE_MEMORY &&
           (address - location.offset < location.size || location.offset - address < size);
}

static bool bars_page(void *context, uint32_t page, Access access) {
    for (const Point *point = ((const Points *)context)->first; point; point = point->next)
        if (is_watching(point) && accesses_of(point) & access &&
            overlaps(point->watched.location, page << PAGE_BITS, PAGE_BYTES))
            return true;
    return false;
}

void points_open(Points *points, Machine *machine) {
    *points = (Points){.machine = machine, .filter = {bars_packet, bars_page, points}};
}

void points_close(Points *points) {
    while (points->first) points_remove(points, points->first);
    if (points->machine->memory) memory_set_debug_filter(points->machine->memory, NULL);
}

static char *copy_of(const char *text) { return text ? allocated(strdup(text)) : NULL; }

Point *points_add(Points *points, const Point *model) {
    size_t size = model->watched.location.size;
    Point *point = calloc(1, sizeof *point + 3 * size), **last = &points->first;
    if (!point) return NULL;
    *point = *model;
    point->number = ++points->last_number;
    point->text = copy_of(model->text);
    point->condition = copy_of(model->condition);
    point->seen = (uint8_t *)(point + 1);
    point->previous = point->seen + size;
    point->scratch = point->previous + size;
    while (*last) last = &(*last)->next;
    points->debug_filter_is_stale = true;
    return *last = point;
}

void points_remove(Points *points, Point *point) {
    Point **link = &points->first;
    while (*link != point) link = &(*link)->next;
    *link = point->next;
    free(point->text);
    free(point->condition);
    free(point);
    points->debug_filter_is_stale = true;
}

void points_enable(Points *points, Point *point, bool enabled) {
    point->disabled = !enabled;
    points->debug_filter_is_stale = true;
}

void point_set_condition(Point *point, const char *condition) {
    free(point->condition);
    point->condition = copy_of(condition);
}

// The last goal stays fenced, since removing it would cost all translated code once more.
void points_set_goal(Points *points, uint32_t address) {
    points->debug_filter_is_stale |= !points->has_goal || points->goal != address;
    points->has_goal = true;
    points->goal = address;
}

// What cannot be read, for the time being, counts as unchanged.
static bool read_watched(const Points *points, const Point *point, uint8_t *to) {
    const Thread *thread = thread_numbered(points->machine, point->thread);
    if (!thread && point->watched.location.space == SPACE_MEMORY) thread = machine_thread(points->machine);
    return thread && location_read(&thread->cpu, point->watched.location, to);
}

void points_prepare(Points *points) {
    Memory *memory = points->machine->memory;
    if (memory && (points->debug_filter_is_stale || !memory_debug_filter(memory)))
        memory_set_debug_filter(memory, &points->filter);
    points->debug_filter_is_stale = false;
    for (Point *point = points->first; memory && point; point = point->next) {
        point->accessed = false;
        if (is_watching(point)) read_watched(points, point, point->seen);
    }
}

static bool condition_holds(const Points *points, const Point *point) {
    if (!point->condition) return true;
    Scope scope = scope_of(points->machine, machine_thread(points->machine));
    Type real = base_type(BASE_FLOAT, sizeof(double)); // so that a fraction is true
    uint64_t bits;
    return !expression_as(&scope, point->condition, &real, &bits) || float_from_bits(bits, real.base_size) != 0;
}

Point *points_breaking(const Points *points) {
    uint32_t pc = machine_thread(points->machine)->cpu.reg[REG_PC];
    for (Point *point = points->first; point; point = point->next)
        if (breaks_at(point, pc) && condition_holds(points, point)) return point;
    return NULL;
}

bool points_any_watching(const Points *points) {
    for (const Point *point = points->first; point; point = point->next)
        if (is_watching(point)) return true;
    return false;
}

static bool reaches(const DataAccess *access, Location location) {
    if (!overlaps(location, access->address, access->size)) return false;
    for (unsigned i = 0; i < access->size; i++)
        if ((!access->stores || access->enabled[i]) && overlaps(location, access->address + i, 1)) return true;
    return false;
}

void points_observe(Points *points, const Cpu *cpu, const PacketRecord *record) {
    for (Point *point = points->first; point; point = point->next) {
        if (!is_watching(point) || point->kind == POINT_CHANGE) continue;
        Location location = point->watched.location;
        if (point->thread == machine_thread(points->machine)->number)
            point->accessed |= names_register(cpu, &record->packet, location, accesses_of(point));
        for (const DataAccess *access = record->accesses; access < record->accesses + record->access_count; access++)
            point->accessed |=
                accesses_of(point) & (access->stores ? ACCESS_WRITE : ACCESS_READ) && reaches(access, location);
    }
}

// Comparing values also catches what the operating system writes.
Point *points_triggered(Points *points) {
    Point *found = NULL;
    for (Point *point = points->first; point; point = point->next) {
        if (!is_watching(point)) continue;
        size_t size = point->watched.location.size;
        bool changed = read_watched(points, point, point->scratch) && memcmp(point->scratch, point->seen, size) != 0;
        if (changed || point->accessed) memcpy(point->previous, point->seen, size);
        if (changed) memcpy(point->seen, point->scratch, size);
        if (!found && (point->accessed || (changed && point->kind != POINT_READ)) && condition_holds(points, point))
            found = point;
        point->accessed = false;
    }
    return found;
}
