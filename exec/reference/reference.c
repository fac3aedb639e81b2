#include "exec/reference/reference.h"

#include "exec/reference/record.h"
#include "exec/reference/staged.h"
#include "exec/cpu/host_float.h"
#include "exec/cpu/inspector.h"
#include "exec/cpu/system.h"
#include "exec/isa/supervisor.h"
#include "exec/memory/bus.h"
#include "exec/memory/fetch.h"
#include "exec/memory/mmu.h"
#include "exec/memory/reservations.h"
#include "exec/memory/soft_tlb.h"
#include "exec/memory/watcher.h"

enum { FLOAT_FLAGS = 0x1f * USR_FLOAT_INVALID, STICKY_FLAGS = FLOAT_FLAGS | USR_OVERFLOW };

typedef union Value {
    uint32_t scalar;
    _Alignas(MAX_VECTOR_BYTES) uint8_t vector[MAX_VECTOR_BYTES];
} Value;

typedef struct Store {
    uint32_t address, size;
    uint8_t data[MAX_VECTOR_BYTES], enabled[MAX_VECTOR_BYTES];
    uint8_t *host[2]; // of the first byte, and of the first in the next page
    Device *device;   // or this takes it instead,
    uint32_t offset;  // here
} Store;

// One aligned element of a scatter.
typedef struct Scattered {
    uint8_t *host;
    uint32_t value;
    uint8_t size;
    bool adds;
} Scattered;

// What one instruction will do if its packet commits.
typedef struct Effects {
    Value operands[MAX_REGS];
    Store store;
} Effects;

typedef struct SystemWrite {
    uint32_t thread, number, value;
} SystemWrite;

typedef struct Step {
    Cpu *cpu;
    PacketRecord *record; // or NULL
    Inspector *inspector; // or NULL
    MemoryProxy *proxy;   // or NULL
    Packet packet;
    unsigned current;
    uint8_t results[PACKET_MAX_INSNS]; // for each instruction, a bit for each operand that it has written
    bool stores[PACKET_MAX_INSNS];
    uint8_t device_stores; // a bit for each instruction that has a store for a device instead
    bool rehearsing;       // devices are left alone
    bool used_device;      // in a way that may have changed it
    uint32_t usr;
    bool jumped;
    uint32_t target;
    CpuStop trap;
    bool ambiguous; // an address has matched several TLB entries
    unsigned scattered_count, system_write_count;
    Effects effects[PACKET_MAX_INSNS];
    Scattered scattered[MAX_VECTOR_BYTES]; // a scatter needs slot 0, so there is one at most, and it stores last
    uint8_t vtmp_mask[MAX_VECTOR_BYTES];   // the bytes that a gather found
    SystemWrite system_writes[MAX_HARDWARE_THREADS + 1]; // iassignw's are the most, and only rte is in another slot
} Step;

bool step_fault(Step *step, Cause cause) {
    if (cause == CAUSE_STACK_LIMIT && step->cpu->privilege == PRIVILEGE_MONITOR) return true; // it has no limit
    step->cpu->event = (Event){.cause = cause, .packet = step->packet.address, .insn = (int)step->current};
    return false;
}

void step_trap(Step *step, CpuStop kind, uint32_t number) {
    step->trap = kind;
    step->cpu->event = (Event){.number = number, .packet = step->packet.address, .insn = (int)step->current};
}

void step_write_system(Step *step, unsigned thread, unsigned number, uint32_t value) {
    step->system_writes[step->system_write_count++] = (SystemWrite){thread, number, value};
}

static unsigned bytes_in_page(uint32_t address, unsigned size) {
    unsigned room = PAGE_BYTES - address % PAGE_BYTES;
    return size < room ? size : room;
}

static bool access_fault(Step *step, Cause cause, uint32_t address, unsigned size) {
    step_fault(step, cause);
    step->cpu->event.address = address;
    step->cpu->event.size = size;
    for (unsigned i = step->current + 1; i < step->packet.insn_count; i++) // the last access is the one in slot 0
        if (insn_is(&step->packet.insns[i], ROW_LOAD | ROW_STORE)) step->cpu->event.slot = 1;
    return false;
}

bool step_fault_at(Step *step, Cause cause, uint32_t address) { return access_fault(step, cause, address, 1); }

// Compiled code stores only to pages that it may also read. A kernel's pages come singly, since each return to user
// mode takes them out again.
static void admit(const Cpu *cpu, uint32_t address, Translation found, Access access) {
    if (found.is_private) found.page_bytes = PAGE_BYTES;
    memory_admit(cpu->memory, address, found.physical, found.page_bytes, access);
    if (access == ACCESS_WRITE && !mmu_translate(cpu, address, ACCESS_READ).cause)
        memory_admit(cpu->memory, address, found.physical, found.page_bytes, ACCESS_READ);
}

// Finds an access in the host's memory, in two parts if it straddles pages.
static bool locate(Step *step, uint32_t address, unsigned size, unsigned alignment, Access access, uint8_t *host[2]) {
    Memory *memory = step->cpu->memory;
    bool writing = access == ACCESS_WRITE;
    if (address % alignment && !step->cpu->allow_misaligned)
        return access_fault(step, writing ? CAUSE_MISALIGNED_STORE : CAUSE_MISALIGNED_LOAD, address, size);
    for (unsigned done = 0, part = 0; done < size; done += bytes_in_page(address + done, size - done), part++) {
        uint32_t at = address + done;
        Translation found = mmu_translate(step->cpu, at, access);
        if (found.cause) return access_fault(step, found.cause, at, size);
        step->ambiguous |= found.ambiguous;
        host[part] = memory_span_quietly(memory, found.physical, bytes_in_page(at, size - done), access);
        if (!host[part] && memory_permissions(memory, found.physical) & access)
            return access_fault(step, CAUSE_HOST_MEMORY, at, size);
        if (!host[part]) return access_fault(step, writing ? CAUSE_STORE_DENIED : CAUSE_LOAD_DENIED, at, size);
        if (!found.ambiguous) admit(step->cpu, at, found, access);
    }
    return true;
}

// The device in which an access that `locate` has just refused lies wholly, or NULL.
static Device *find_device(const Step *step, uint32_t address, unsigned size, Access access, uint32_t *offset) {
    const Cpu *cpu = step->cpu;
    if (cpu->event.cause != (access == ACCESS_WRITE ? CAUSE_STORE_DENIED : CAUSE_LOAD_DENIED)) return NULL;
    Translation first = mmu_translate(cpu, address, access);
    Device *device = first.cause ? NULL : bus_device_at(cpu->memory, first.physical);
    if (!device || !(device->accesses & access)) return NULL;
    *offset = first.physical - device->address;
    if (bytes_in_page(address, size) == size) return device;
    Translation last = mmu_translate(cpu, address + size - 1, access);
    bool is_whole = !last.cause && last.physical - first.physical == size - 1;
    return is_whole && bus_device_at(cpu->memory, last.physical) == device ? device : NULL;
}

static bool transfer(Step *step, Device *device, uint32_t offset, void *bytes, unsigned size, Access access) {
    step->used_device |= access == ACCESS_WRITE || !device->peek;
    return device->transfer(device, offset, bytes, size, access);
}

static bool store_to_devices(Step *step) {
    for (; step->device_stores; step->device_stores &= step->device_stores - 1) {
        unsigned index = __builtin_ctz(step->device_stores);
        Store *store = &step->effects[index].store;
        for (unsigned at = 0, length; at < store->size; at += length + 1) {
            length = strnlen((const char *)store->enabled + at, store->size - at);
            if (!length || transfer(step, store->device, store->offset + at, store->data + at, length, ACCESS_WRITE))
                continue;
            step->current = index;
            return access_fault(step, CAUSE_STORE_DENIED, store->address + at, length);
        }
    }
    return true;
}

static bool execute_all(Step *step);

// Reading a device cannot be undone, so the packet first runs on a copy of the thread, to find any fault in it.
static bool rehearse(const Step *step) {
    Cpu cpu = *step->cpu;
    Step trial = {.cpu = &cpu, .packet = step->packet, .usr = step->usr, .rehearsing = true};
    if (execute_all(&trial)) return true;
    step->cpu->event = cpu.event;
    return false;
}

static bool load_from_device(Step *step, void *to, uint32_t address, unsigned size) {
    uint32_t offset;
    Device *device = find_device(step, address, size, ACCESS_READ, &offset);
    if (!device) return false;
    memset(to, 0, size);
    if (step->rehearsing) return true;
    bool has_effect = !device->peek || step->packet.store_first;
    if ((has_effect && !rehearse(step)) || (step->packet.store_first && !store_to_devices(step))) return false;
    if (!transfer(step, device, offset, to, size, ACCESS_READ)) return false;
    if (step->record) record_load(step->record, step->current, address, size, to);
    return true;
}

bool step_load_physical(Step *step, uint32_t *to, uint64_t address) {
    if (address >= ADDRESS_SPACE) return false;
    Device *device = bus_device_at(step->cpu->memory, address);
    if (device && device->accesses & ACCESS_READ)
        return transfer(step, device, address - device->address, to, sizeof *to, ACCESS_READ);
    return memory_peek(step->cpu->memory, address, to, sizeof *to);
}

bool step_translate(Step *step, uint32_t address, bool is_code) {
    Translation found = mmu_translate(step->cpu, address, is_code ? ACCESS_NONE : ACCESS_READ);
    if (found.cause == CAUSE_LOAD_DENIED && !mmu_translate(step->cpu, address, ACCESS_WRITE).cause) return true;
    if (is_code && found.cause == CAUSE_LOAD_MISSED) found.cause = CAUSE_FETCH_MISSED;
    return !found.cause || found.cause == CAUSE_HOST_MEMORY || access_fault(step, found.cause, address, 1);
}

static void forward_stores(const Step *step, uint8_t *to, uint32_t address, unsigned size) {
    for (unsigned i = 0; i < step->current; i++) {
        const Store *store = &step->effects[i].store;
        for (unsigned at = 0; step->stores[i] && at < size; at++) {
            uint32_t offset = address + at - store->address;
            if (offset < store->size && store->enabled[offset]) to[at] = store->data[offset];
        }
    }
}

bool step_load(Step *step, void *to, uint32_t address, unsigned size, unsigned alignment) {
    if (step->proxy) return step->proxy->read(step->proxy, (ProxyAccess){address, size, alignment}, to), true;
    uint8_t *host[2];
    unsigned first = bytes_in_page(address, size);
    if (step->record) record_reach(step->record, step->current, address);
    if (!locate(step, address, size, alignment, ACCESS_READ, host)) return load_from_device(step, to, address, size);
    memcpy(to, host[0], first);
    if (first < size) memcpy((uint8_t *)to + first, host[1], size - first);
    if (step->packet.store_first) forward_stores(step, to, address, size);
    if (step->record) record_load(step->record, step->current, address, size, to);
    return true;
}

bool step_store(Step *step, uint32_t address, const void *from, const void *mask, unsigned size, unsigned alignment) {
    if (step->proxy) return step->proxy->write(step->proxy, (ProxyAccess){address, size, alignment}, from, mask), true;
    Store *store = &step->effects[step->current].store;
    const Insn *insn = &step->packet.insns[step->current];
    if (step->record) record_reach(step->record, step->current, address);
    if (memchr(insn->reg, REG_VTMP, insn->row->reg_count)) mask = step->vtmp_mask;
    if (mask && !memchr(mask, 0xff, size)) return true;
    bool in_memory = locate(step, address, size, alignment, ACCESS_WRITE, store->host);
    if (!in_memory && !(store->device = find_device(step, address, size, ACCESS_WRITE, &store->offset))) return false;
    if (!from) return true; // only a check
    if (step->record) record_store(step->record, step->current, address, size, from, mask);
    store->address = address;
    store->size = size;
    memcpy(store->data, from, size);
    if (mask)
        memcpy(store->enabled, mask, size);
    else
        memset(store->enabled, 0xff, size);
    step->stores[step->current] = in_memory;
    step->device_stores |= !in_memory << step->current;
    return true;
}

// A scatter or gather has up to 128 aligned accesses, so it takes the short way to a page that fast code may touch.
static uint8_t *locate_element(Step *step, uint32_t address, unsigned size, Access access) {
    const SoftTlb *map = memory_soft_tlb(step->cpu->memory);
    uintptr_t entry = (access == ACCESS_WRITE ? map->write : map->read)[address >> PAGE_BITS];
    if (entry) return (uint8_t *)(entry + address); // NOLINT(performance-no-int-to-ptr)
    uint8_t *host[2] = {0};
    return locate(step, address, size, size, access, host) ? host[0] : NULL;
}

bool step_gather(Step *step, uint8_t *to, uint32_t address) {
    if (step->proxy) return step_load(step, to, address, 1, 1);
    const uint8_t *host = locate_element(step, address, 1, ACCESS_READ);
    if (host) *to = *host;
    if (host && step->record) record_load(step->record, step->current, address, 1, to);
    return host;
}

bool step_scatter(Step *step, uint32_t address, uint32_t value, unsigned size, bool adds) {
    if (step->proxy && adds) step_load(step, &(uint32_t){0}, address, size, size);
    if (step->proxy) return step_store(step, address, &value, NULL, size, size);
    uint8_t *host = locate_element(step, address, size, ACCESS_WRITE);
    if (host) step->scattered[step->scattered_count++] = (Scattered){host, value, (uint8_t)size, adds};
    if (host && step->record) record_store(step->record, step->current, address, size, &value, NULL);
    return host;
}

void step_mask_vtmp(Step *step, const void *mask) { memcpy(step->vtmp_mask, mask, step->cpu->vector_bytes); }

static const Value *result_of(const Step *step, unsigned index, unsigned reg) {
    FOR_EACH_BIT(operand, step->results[index])
        if (step->packet.insns[index].reg[operand] == reg) return &step->effects[index].operands[operand];
    return NULL;
}

// What a predicate will be after the packet: the AND of its writers, or its old value if it has none.
static uint32_t new_predicate(const Step *step, unsigned reg) {
    uint32_t value = 0xff;
    bool written = false;
    for (unsigned i = 0; i < step->packet.insn_count; i++) {
        const Value *result = result_of(step, i, reg);
        if (result) value &= result->scalar, written = true;
    }
    return written ? value : step->cpu->reg[reg];
}

// What a .cur or .tmp result gives the rest of its packet in place of a vector register, or NULL.
static const Value *forwarded(const Step *step, unsigned reg) {
    static const Value cleared;
    for (unsigned i = 0; i < step->packet.insn_count; i++) {
        if (!insn_is(&step->packet.insns[i], ROW_CUR | ROW_TMP)) continue;
        const Value *result = result_of(step, i, reg);
        if (result) return result;
        if (reg_is_extension(reg) && result_of(step, i, extended_by(reg))) return &cleared;
    }
    return NULL;
}

static void read_operand(const Step *step, const Insn *insn, unsigned operand, Value *value) {
    unsigned reg = insn->reg[operand];
    const Value *fresh = NULL;
    if (insn_reads_new(insn, operand) && reg_is_predicate(reg)) {
        value->scalar = new_predicate(step, reg);
        return;
    }
    if (insn_reads_new(insn, operand)) fresh = result_of(step, insn->producer, reg);
    if (!fresh && reg_is_vector(reg)) fresh = forwarded(step, reg);
    if (reg_is_vector(reg))
        memcpy(value, fresh ? fresh->vector : cpu_vector(step->cpu, reg), step->cpu->vector_bytes);
    else
        value->scalar = fresh ? fresh->scalar : cpu_read(step->cpu, reg);
}

// The decoder has refused the double writes that it could see. This finds two guards that are both true.
static bool collides(const Step *step, const Insn *insn) {
    for (unsigned operand = 0; operand < insn->row->reg_count; operand++) {
        unsigned reg = insn->reg[operand];
        if (!insn_writes(insn, operand) || reg_is_predicate(reg) || insn_is(insn, ROW_HIDDEN)) continue;
        for (unsigned i = 0; i < step->packet.insn_count; i++)
            if (insn_commits(insn, reg) && insn_commits(&step->packet.insns[i], reg) && result_of(step, i, reg))
                return true;
    }
    return false;
}

static Cause missing_right(const Cpu *cpu, const Insn *insn) {
    if (insn_is(insn, ROW_MONITOR) && cpu->privilege < PRIVILEGE_MONITOR) return CAUSE_NEEDS_MONITOR;
    if (insn_is(insn, ROW_GUEST) && cpu->privilege < PRIVILEGE_GUEST) return CAUSE_NEEDS_GUEST;
    return insn_is(insn, ROW_HVX) && !cpu->hvx_enabled ? CAUSE_HVX_DISABLED : CAUSE_NONE;
}

static bool cancel(Step *step) {
    if (step->record) step->record->cancelled |= 1U << step->current;
    return true;
}

static bool execute(Step *step) {
    const Insn *insn = &step->packet.insns[step->current];
    Value *operands = step->effects[step->current].operands;
    void *reg[MAX_REGS];
    if (insn_is(insn, ROW_BRANCH) && step->jumped) return cancel(step); // only the first one taken has any effect
    for (unsigned i = 0; i < insn->row->reg_count; i++) {
        reg[i] = &operands[i];
        if (insn_reads(insn, i)) read_operand(step, insn, i, &operands[i]);
    }
    if (step->inspector && !step->inspector->instruction(step->inspector, insn, reg)) return false;
    Context cx = {.cpu = step->cpu, .usr = &step->usr, .step = step};
    Outcome outcome = staged_semantics(insn->row, step->cpu->vector_bytes)(&cx, reg, insn->imm[0], insn->imm[1]);
    if (outcome == OUTCOME_FAILED) return false;
    if (outcome == OUTCOME_CANCELLED) return cancel(step);
    if (outcome == OUTCOME_JUMPED) step->jumped = true, step->target = cx.target;
    if (outcome == OUTCOME_JUMPED && step->record) step->record->taken = (int)step->current;
    if (step->packet.flags & ROW_GUARDED && collides(step, insn)) return step_fault(step, CAUSE_DOUBLE_WRITE);
    step->results[step->current] = insn->row->writes;
    for (unsigned i = 0; insn_is(insn, ROW_HIDDEN) && i < insn->row->reg_count; i++) // it works in place
        if (operands[i].scalar == step->cpu->reg[insn->reg[i]]) step->results[step->current] &= ~(1U << i);
    return true;
}

// When an instruction runs within its packet, so that whatever it takes from another comes first.
typedef enum Phase {
    PHASE_PREDICATES,
    PHASE_EARLY_STORE, // with :mem_noshuf
    PHASE_FORWARDED_LOAD,
    PHASE_FORWARDED_COPY,
    PHASE_PLAIN,
    PHASE_NEW_VALUE,
    PHASE_ALL_VECTORS, // it changes registers in place, so nothing may fail after it
    PHASE_BRANCH,
    PHASE_COUNT,
} Phase;

static Phase insn_phase(const Packet *packet, const Insn *insn) {
    Phase phase = insn_is(insn, ROW_CUR | ROW_TMP) ? PHASE_FORWARDED_LOAD : PHASE_PLAIN;
    if (insn_is(insn, ROW_TMP) && !insn_is(insn, ROW_LOAD)) return PHASE_FORWARDED_COPY;
    if (insn_is(insn, ROW_BRANCH)) return PHASE_BRANCH;
    if (insn_is(insn, ROW_ALL_VECTORS)) return PHASE_ALL_VECTORS;
    if (packet->store_first && insn_is(insn, ROW_STORE)) return PHASE_EARLY_STORE;
    for (unsigned i = 0; i < insn->row->reg_count; i++) {
        if (insn_writes(insn, i) && reg_is_predicate(insn->reg[i])) return PHASE_PREDICATES;
        if (insn_reads_new(insn, i) && !reg_is_predicate(insn->reg[i])) phase = PHASE_NEW_VALUE;
    }
    return phase;
}

static bool execute_all(Step *step) {
    const Packet *packet = &step->packet;
    Phase phases[PACKET_MAX_INSNS];
    unsigned pending = 0;
    for (step->current = 0; step->current < packet->insn_count; step->current++) {
        const Insn *insn = &packet->insns[step->current];
        Cause cause = missing_right(step->cpu, insn);
        if (cause) return step_fault(step, cause);
        phases[step->current] = insn_phase(packet, insn);
        pending |= 1U << phases[step->current];
    }
    for (; pending; pending &= pending - 1)
        for (step->current = 0; step->current < packet->insn_count; step->current++)
            if (phases[step->current] == (Phase)__builtin_ctz(pending) && !execute(step)) return false;
    return true;
}

static void commit_store(Memory *memory, const Store *store) {
    unsigned first = bytes_in_page(store->address, store->size);
    bool may_break = memory_has_reservations(memory);
    for (unsigned i = 0; i < store->size; i++) {
        if (!store->enabled[i]) continue;
        uint8_t *byte = i < first ? store->host[0] + i : store->host[1] + (i - first);
        *byte = store->data[i];
        if (may_break) memory_break_reservations(memory, byte);
    }
}

static void commit_scattered(Memory *memory, const Scattered *element) {
    uint32_t sum = element->value;
    bool may_break = memory_has_reservations(memory);
    for (unsigned i = 0; i < element->size; i++, sum >>= 8) {
        uint8_t *byte = element->host + i;
        if (element->adds) sum += *byte;
        *byte = (uint8_t)sum;
        if (may_break) memory_break_reservations(memory, byte);
    }
}

static void commit(Step *step) {
    Cpu *cpu = step->cpu;
    const Packet *packet = &step->packet;
    for (unsigned reg = REG_V0; packet->flags & ROW_ALL_VECTORS && reg < REG_Q0; reg++) cpu_clear_extension(cpu, reg);
    for (unsigned i = 0; i < packet->insn_count; i++) {
        const Insn *insn = &packet->insns[i];
        FOR_EACH_BIT(operand, step->results[i]) {
            unsigned reg = insn->reg[operand];
            const Value *value = &step->effects[i].operands[operand];
            if (!reg_is_vector(reg))
                cpu_write(cpu, reg, reg_is_predicate(reg) ? new_predicate(step, reg) : value->scalar);
            else if (insn_commits(insn, reg))
                memcpy(cpu_vector(cpu, reg), value, cpu->vector_bytes);
            if (reg == REG_USR) host_float_adopt(cpu->reg[REG_USR]);
            if (!insn_commits(insn, reg)) continue;
            if (insn_clears_extension(insn, cpu->arch, reg)) cpu_clear_extension(cpu, reg);
            if (step->record && !reg_is_extension(reg)) record_write(step->record, reg);
        }
        if (step->stores[i]) commit_store(cpu->memory, &step->effects[i].store);
    }
    for (unsigned i = 0; i < step->scattered_count; i++) commit_scattered(cpu->memory, &step->scattered[i]);
    cpu->reg[REG_USR] |= step->usr & STICKY_FLAGS;
    cpu->reg[REG_PC] = step->jumped ? step->target : packet_next_address(packet);
    cpu->counters.packets++;
    cpu->counters.instructions += packet->encoded_count;
    cpu->counters.hvx_instructions += packet->hvx_count;
}

// The run ends after a packet that the rest of the machine has to hear of. Those that are alone act at once.
static void commit_system(Step *step) {
    Cpu *cpu = step->cpu;
    SystemThread *own = system_thread(cpu);
    uint64_t flags = step->packet.flags;
    bool steps = cpu->runs_slowly && own->reg[SREG_SSR] & SSR_SS && cpu->privilege != PRIVILEGE_MONITOR;
    bool matters = steps || step->ambiguous || step->used_device || (flags & ROW_MONITOR && flags & ROW_SOLO);
    for (const SystemWrite *write = step->system_writes; write < step->system_writes + step->system_write_count;
         write++) {
        system_write(cpu, write->thread, write->number, write->value);
        matters |= !system_is_scratch(write->number);
    }
    if (cpu->runs_slowly && step->packet.hvx_count) cpu->system->hvx_packets++;
    if (step->ambiguous) own->imprecise = CAUSE_SEVERAL_MATCHES;
    if (steps && !own->imprecise) own->imprecise = CAUSE_SINGLE_STEP;
    if (matters && !step->trap) step_trap(step, STOP_SYSTEM, SYSTEM_CHANGED);
}

static bool fetch_is_ambiguous(const Cpu *cpu, const Packet *packet) {
    return cpu->system->tlb.has_overlapped &&
           (mmu_translate(cpu, packet->address, ACCESS_NONE).ambiguous ||
            mmu_translate(cpu, packet_next_address(packet) - 4, ACCESS_NONE).ambiguous);
}

Outcome reference_try(Cpu *cpu, const Row *row, const uint32_t *imm, void *const *operands, MemoryProxy *proxy,
                      uint32_t *target) {
    Step step; // with a proxy, an instruction reads no more of it than this
    step.cpu = cpu, step.proxy = proxy, step.usr = cpu->reg[REG_USR];
    step.current = step.packet.address = step.packet.insn_count = 0;
    Context cx = {.cpu = cpu, .usr = &step.usr, .step = &step};
    Outcome outcome = staged_semantics(row, cpu->vector_bytes)(&cx, operands, imm[0], imm[1]);
    *target = cx.target;
    return outcome;
}

bool reference_try_packet(Cpu *cpu, const Packet *packet, MemoryProxy *proxy) {
    Step step = {.cpu = cpu, .proxy = proxy, .packet = *packet, .usr = cpu->reg[REG_USR]};
    if (packet->flags & ROW_SYSTEM || !execute_all(&step) || step.trap) return false;
    commit(&step);
    return true;
}

CpuStop reference_step(Cpu *cpu) { return reference_step_recorded(cpu, NULL); }

CpuStop reference_step_recorded(Cpu *cpu, PacketRecord *record) {
    Step step; // large, and its effects are only read where `results` and `stores` say so
    memset(&step, 0, offsetof(Step, effects));
    step.cpu = cpu;
    step.record = record;
    if (cpu->system) mmu_enter(cpu);
    step.usr = cpu->reg[REG_USR] & ~STICKY_FLAGS;
    if (!cpu_fetch(cpu, cpu->reg[REG_PC], &step.packet, &cpu->event)) return STOP_FAULT;
    Inspector *inspector = step.inspector = cpu->inspector;
    if (inspector && !inspector->begin(inspector, cpu, &step.packet)) return STOP_FAULT;
    if (record) record_begin(record, cpu, &step.packet);
    step.ambiguous = cpu->system && fetch_is_ambiguous(cpu, &step.packet);
    bool succeeded = execute_all(&step) && (!inspector || inspector->finish(inspector)) &&
                     (!step.device_stores || store_to_devices(&step));
    if (step.packet.flags & ROW_FLAGS) {
        step.usr |= host_float_flags();
        host_float_adopt(step.usr);
    }
    if (!succeeded) return STOP_FAULT;
    commit(&step);
    if (record) record_end(record, cpu);
    if (cpu->system) commit_system(&step);
    uint32_t trapped = step.usr & FLOAT_FLAGS & step.usr >> (USR_TRAP_ENABLE_SHIFT - 1);
    if (trapped) {
        step_trap(&step, STOP_FLOAT_TRAP, trapped);
        cpu->event.insn = -1;
    }
    return step.trap;
}
