#include "exec/translate/plan.h"

#include "exec/translate/pseudo_ops.h"
#include "exec/cpu/cpu.h"

typedef unsigned Set; // of a packet's instructions, or of one's operands

// An instruction on its way into the plan.
typedef struct Item {
    const Insn *insn;
    Operation operation;
    Set after;     // the items that must come first
    Set old_reads; // operands that must see the state from before the packet
} Item;

typedef struct Planner {
    const Packet *packet;
    Plan *plan;
    Item items[PACKET_MAX_INSNS];
    Set pending, fallible;
    Set writers[4];      // of each predicate
    uint8_t diverted[4]; // the temporary in which a predicate's new value waits, or 0
    bool checked;        // nothing that is still to come can fail
    uint8_t next_scalar, next_vector;
} Planner;

static uint8_t temporary_for(Planner *planner, unsigned slot) {
    return reg_is_vector(slot) ? planner->next_vector++ : planner->next_scalar++;
}

static bool stores_gathered(const Row *row, const uint8_t *slots) {
    return row->flags & ROW_HVX && row->flags & ROW_STORE && row->reg_count && slots[row->reg_count - 1] == REG_VTMP;
}

// It writes only the bytes that were found, so it becomes a store under a predicate, which is its first operand.
static void mask_gathered(Operation *store) {
    const Row *row = store->row;
    store->row = &isa_rows[!row->writes          ? OP_V6_vS32b_qpred_ai
                           : row->reg_count == 2 ? OP_V6_vS32b_qpred_pi
                                                 : OP_V6_vS32b_qpred_ppu];
    memmove(store->slot + 1, store->slot, row->reg_count);
    store->slot[0] = GATHER_MASK_SLOT;
}

static Operation *emit(Planner *planner, Operation operation) {
    Operation *added = &planner->plan->operations[planner->plan->count++];
    *added = operation;
    if (stores_gathered(added->row, added->slot)) mask_gathered(added);
    return added;
}

static void emit_copy(Planner *planner, uint8_t to, uint8_t from) {
    emit(planner, (Operation){.row = &isa_rows[reg_is_vector(to) ? OP_V6_vassign : OP_A2_tfr], .slot = {to, from}});
}

static Set operands_in(const Operation *operation, Set operands, unsigned slot) {
    Set found = 0;
    FOR_EACH_BIT(i, operands) found |= (Set)(operation->slot[i] == slot) << i;
    return found;
}

static bool writes(const Insn *insn, unsigned reg) {
    FOR_EACH_BIT(i, insn->row->writes)
        if (insn->reg[i] == reg) return true;
    return false;
}

// Whether their guards let at most one of them run.
static bool exclusive(const Insn *a, const Insn *b) {
    return insn_is(a, ROW_GUARDED) && insn_is(b, ROW_GUARDED) && insn_is(a, ROW_NEGATED) != insn_is(b, ROW_NEGATED) &&
           a->reg[a->row->guard] == b->reg[b->row->guard] &&
           insn_reads_new(a, a->row->guard) == insn_reads_new(b, b->row->guard);
}

// A plan gives an operand one slot, but these read a .tmp load's temporary and write the real register.
static bool updates_tmp_register(const Packet *packet, const Insn *insn) {
    FOR_EACH_BIT(i, packet->flags & ROW_TMP ? insn->row->reads & insn->row->writes : 0)
        FOR_EACH_INSN(load, packet)
            if (!insn_commits(load, insn->reg[i]) && writes(load, insn->reg[i])) return true;
    return false;
}

static bool is_counter(unsigned reg) {
    unsigned low = reg & ~1U;
    return low == REG_UPCYCLELO || low == REG_PKTCOUNTLO || low == REG_UTIMERLO;
}

// Code is compiled for whether FRAMEKEY and FRAMELIMIT are zero, so fast code does not change them.
static bool names_special_register(const Insn *insn, Plan *plan) {
    for (unsigned i = 0; i < insn->row->reg_count; i++) {
        unsigned reg = insn->reg[i];
        bool written = insn_writes(insn, i);
        if (!reg_is_control(reg) || (reg == REG_USR && insn_is(insn, ROW_HVX))) continue; // HVX reads only its modes
        if (is_counter(reg) && !written)
            plan->counter = (uint8_t)(reg & ~1U);
        else if (!cpu_is_plain(reg, written ? ACCESS_WRITE : ACCESS_READ) || (written && (reg & ~1U) == REG_FRAMELIMIT))
            return true;
    }
    return false;
}

// Whether another instruction forwards one of its first `count` registers.
static bool takes_forwarded(const Packet *packet, const Insn *insn, unsigned count) {
    FOR_EACH_INSN(other, packet)
        for (unsigned i = 0; other != insn && insn_is(other, ROW_CUR | ROW_TMP) && i < count; i++)
            if (reg_is_vector(insn->reg[i]) && writes(other, insn->reg[i])) return true;
    return false;
}

// A plan cannot chain one .tmp result to another. Nor can it probe a scatter before its offsets have been loaded.
static bool needs_forwarding_first(const Packet *packet, const Insn *insn) {
    const Row *row = insn->row;
    if (row->unit == UNIT_CVI_SCATTER || row->unit == UNIT_CVI_SCATTER_DV)
        return takes_forwarded(packet, insn, row->reg_count - 1U);
    return insn_is(insn, ROW_TMP) && !insn_is(insn, ROW_LOAD) && takes_forwarded(packet, insn, row->reg_count);
}

// Whether it may run though the producer of its new value is cancelled, since just one has a .new guard.
static bool may_outrun_producer(const Packet *packet, const Insn *insn) {
    FOR_EACH_BIT(i, insn_is(insn, ROW_GUARDED) ? insn->row->news : 0) {
        if (reg_is_predicate(insn->reg[i])) continue;
        const Insn *producer = &packet->insns[insn->producer];
        return insn_is(producer, ROW_GUARDED) &&
               insn_reads_new(producer, producer->row->guard) != insn_reads_new(insn, insn->row->guard);
    }
    return false;
}

static bool needs_slow_path(const Packet *packet, const Insn *insn) {
    if (updates_tmp_register(packet, insn) || (insn_is(insn, ROW_GUARDED) && stores_gathered(insn->row, insn->reg)))
        return true;
    // A return runs last, but must load what was there before the packet.
    if (insn_is(insn, ROW_BRANCH) && insn_is(insn, ROW_LOAD) && packet->flags & ROW_STORE) return true;
    if (needs_forwarding_first(packet, insn) || may_outrun_producer(packet, insn)) return true;
    if (insn_is(insn, ROW_ALL_VECTORS) && packet->arch >= ARCH_V79) return true; // it clears all extension bits
    if (!(packet->flags & ROW_GUARDED) || insn_is(insn, ROW_HIDDEN)) return false;
    FOR_EACH_BIT(i, insn->row->writes) // a double write that only the guards' values can rule out
        for (const Insn *other = packet->insns; other < insn && !reg_is_predicate(insn->reg[i]); other++)
            if (insn_commits(insn, insn->reg[i]) && insn_commits(other, insn->reg[i]) && writes(other, insn->reg[i]) &&
                !exclusive(insn, other) && !(insn_is(insn, ROW_CALL) && insn_is(other, ROW_CALL)))
                return true;
    return false;
}

// A predicate waits in a temporary while its writers are ANDed, or while an access that it guards may yet fail.
static void divert_predicates(Planner *planner) {
    Set guarding = 0;
    FOR_EACH_BIT(i, planner->fallible) {
        const Insn *insn = planner->items[i].insn;
        if (insn_is(insn, ROW_GUARDED) && insn_reads_new(insn, insn->row->guard))
            guarding |= 1U << (insn->reg[insn->row->guard] - REG_P0);
    }
    for (unsigned p = 0; p < 4; p++) {
        Set writers = planner->writers[p];
        if (!writers || !(guarding >> p & 1 || writers & (writers - 1))) continue;
        Set earlier = 0;
        FOR_EACH_BIT(i, writers) {
            Item *item = &planner->items[i];
            uint8_t temporary = temporary_for(planner, REG_P0);
            FOR_EACH_BIT(operand, operands_in(&item->operation, item->insn->row->writes, REG_P0 + p)) {
                if (insn_reads(item->insn, operand)) emit_copy(planner, temporary, REG_P0 + p);
                item->operation.slot[operand] = temporary;
            }
            if (!earlier) planner->diverted[p] = temporary;
            item->after |= earlier;
            earlier |= 1U << i;
        }
    }
}

static void follow_new_operands(Planner *planner, Item *item) {
    const Insn *insn = item->insn;
    FOR_EACH_BIT(i, insn->row->news) {
        unsigned p = insn->reg[i] - REG_P0;
        item->after |= reg_is_predicate(insn->reg[i]) ? planner->writers[p] : 1U << insn->producer;
        if (reg_is_predicate(insn->reg[i]) && planner->diverted[p]) item->operation.slot[i] = planner->diverted[p];
    }
}

// Clears the extension bits in `slot`, unless the guard of `writer` cancels it.
static void emit_clear(Planner *planner, const Item *writer, uint8_t slot) {
    const Insn *insn = writer->insn;
    Opcode guarded = insn_is(insn, ROW_NEGATED) ? OP_clear_extension_f : OP_clear_extension_t;
    if (insn_is(insn, ROW_GUARDED))
        emit(planner, (Operation){.row = &isa_rows[guarded], .slot = {writer->operation.slot[insn->row->guard], slot}});
    else
        emit(planner, (Operation){.row = &isa_rows[OP_clear_extension], .slot = {slot}});
}

// Makes the other items that read `reg` follow this one, and read `slot`. False if there are none.
static bool redirect_readers(Planner *planner, unsigned index, uint8_t reg, uint8_t slot) {
    bool found = false;
    FOR_EACH_BIT(i, planner->pending & ~(1U << index)) {
        Item *item = &planner->items[i];
        Set operands = item->old_reads | (item->insn->producer == index ? item->insn->row->news : 0);
        FOR_EACH_BIT(operand, operands_in(&item->operation, operands, reg)) {
            item->operation.slot[operand] = slot;
            item->old_reads &= ~(1U << operand);
            item->after |= 1U << index;
            found = true;
        }
    }
    return found;
}

// Gives the rest of the packet the results of a .cur or .tmp instruction. Those of a .tmp go to temporaries.
static void forward_results(Planner *planner, unsigned index) {
    Item *item = &planner->items[index];
    const Insn *insn = item->insn;
    FOR_EACH_BIT(result, insn->row->writes) {
        uint8_t reg = insn->reg[result];
        if (!reg_is_vector(reg)) continue;
        uint8_t slot = insn_is(insn, ROW_TMP) ? temporary_for(planner, reg) : reg;
        if (slot != reg && insn_is(insn, ROW_GUARDED)) emit_copy(planner, slot, reg);
        item->operation.slot[result] = slot;
        redirect_readers(planner, index, reg, slot);
        if (!insn_clears_extension(insn, planner->packet->arch, reg)) continue;
        if (!redirect_readers(planner, index, extension_of(reg), planner->next_vector)) continue;
        uint8_t cleared = temporary_for(planner, reg);
        if (insn_is(insn, ROW_GUARDED)) emit_copy(planner, cleared, extension_of(reg));
        emit_clear(planner, item, cleared);
    }
}

static bool must_follow(const Packet *packet, const Insn *late, const Insn *early) {
    if (insn_is(late, ROW_BRANCH)) return !insn_is(early, ROW_BRANCH) || early < late;
    if (insn_is(early, ROW_BRANCH | ROW_ALL_VECTORS)) return false;
    if (insn_is(late, ROW_ALL_VECTORS)) return true;
    if (!insn_is(late, ROW_LOAD | ROW_STORE) || !insn_is(early, ROW_LOAD | ROW_STORE)) return false;
    if (packet->store_first || (insn_is(late, ROW_STORE) && insn_is(early, ROW_STORE))) return early < late;
    return insn_is(late, ROW_STORE);
}

static void find_order(Planner *planner) {
    const Packet *packet = planner->packet;
    FOR_EACH_BIT(i, planner->pending) {
        Item *item = &planner->items[i];
        follow_new_operands(planner, item);
        if (insn_is(item->insn, ROW_BRANCH | ROW_ALL_VECTORS | ROW_LOAD | ROW_STORE))
            FOR_EACH_BIT(j, planner->pending & ~(1U << i))
                item->after |= (Set)must_follow(packet, item->insn, planner->items[j].insn) << j;
        if (insn_is(item->insn, ROW_CUR | ROW_TMP)) forward_results(planner, i);
        // The all-ones that a loop's end may write to P3 leaves another writer's value as it is.
        if (row_ends_loop(item->insn->row) && planner->writers[3])
            FOR_EACH_BIT(operand, operands_in(&item->operation, item->insn->row->writes, REG_P3))
                item->operation.slot[operand] = temporary_for(planner, REG_P3);
    }
}

// The items still to come that need the value which `writer` is about to overwrite in `slot`.
static Set endangered(const Planner *planner, const Item *writer, unsigned slot) {
    Set found = 0;
    FOR_EACH_BIT(i, planner->pending) {
        const Item *item = &planner->items[i];
        if (item == writer || !operands_in(&item->operation, item->old_reads, slot)) continue;
        if (!writer || !exclusive(writer->insn, item->insn)) found |= 1U << i;
    }
    return found;
}

static void preserve(Planner *planner, const Item *writer, uint8_t slot) {
    Set readers = endangered(planner, writer, slot);
    if (!readers) return;
    uint8_t saved = temporary_for(planner, slot);
    emit_copy(planner, saved, slot);
    FOR_EACH_BIT(i, readers) {
        Item *item = &planner->items[i];
        FOR_EACH_BIT(operand, operands_in(&item->operation, item->old_reads, slot))
            item->operation.slot[operand] = saved;
    }
}

static bool has_effect(const Item *item) {
    FOR_EACH_BIT(i, item->insn->row->writes)
        if (!slot_is_temporary(item->operation.slot[i])) return true;
    return insn_is(item->insn, ROW_STORE | ROW_FLAGS | ROW_BRANCH | ROW_ALL_VECTORS);
}

// Checks the accesses of `items` ahead of time. One whose guard is not known yet is checked as if it will run.
static void emit_probes(Planner *planner, Set items) {
    FOR_EACH_BIT(i, items) {
        Item *item = &planner->items[i];
        Operation probe = item->operation;
        unsigned guard = probe.row->guard;
        if (insn_is(item->insn, ROW_GUARDED) && insn_reads_new(item->insn, guard) &&
            planner->writers[item->insn->reg[guard] - REG_P0] & planner->pending) {
            probe.slot[guard] = temporary_for(planner, REG_P0);
            emit(planner, (Operation){.row = &isa_rows[OP_A2_tfrsi],
                                      .slot = {probe.slot[guard]},
                                      .imm = {!insn_is(item->insn, ROW_NEGATED)}});
        }
        probe.mode = MODE_PROBE;
        emit(planner, probe);
        item->operation.is_probed = true;
    }
    planner->checked = true;
}

static void commit_predicates(Planner *planner) {
    for (unsigned p = 0; p < 4; p++) {
        if (!planner->diverted[p]) continue;
        preserve(planner, NULL, REG_P0 + p);
        emit_copy(planner, REG_P0 + p, planner->diverted[p]);
        planner->diverted[p] = 0;
    }
}

static void and_predicates(Planner *planner, const Item *item) {
    FOR_EACH_BIT(i, item->insn->row->writes) {
        if (!reg_is_predicate(item->insn->reg[i])) continue;
        uint8_t all = planner->diverted[item->insn->reg[i] - REG_P0], own = item->operation.slot[i];
        if (all && own != all) emit(planner, (Operation){.row = &isa_rows[OP_C2_and], .slot = {all, all, own}});
    }
}

static void clear_extensions(Planner *planner, const Item *item) {
    FOR_EACH_BIT(i, item->insn->row->writes) {
        uint8_t slot = item->operation.slot[i];
        if (!insn_clears_extension(item->insn, planner->packet->arch, slot)) continue;
        preserve(planner, item, extension_of(slot));
        emit_clear(planner, item, extension_of(slot));
    }
}

static void emit_item(Planner *planner, unsigned index) {
    Item *item = &planner->items[index];
    bool branch = insn_is(item->insn, ROW_BRANCH);
    bool commits = branch && memcmp(planner->diverted, (uint8_t[4]){0}, 4) != 0;
    if (!planner->checked && has_effect(item))
        emit_probes(planner, planner->fallible & planner->pending & ~(commits ? 0 : 1U << index));
    if (commits) commit_predicates(planner);
    FOR_EACH_BIT(i, item->insn->row->writes) preserve(planner, item, item->operation.slot[i]);
    emit(planner, item->operation);
    and_predicates(planner, item);
    clear_extensions(planner, item);
    planner->pending &= ~(1U << index);
}

// What running this item next would add to the plan, in rough host instructions.
static unsigned extra_cost(const Planner *planner, unsigned index) {
    enum { SCALAR_COPY = 2, PROBE = 3, VECTOR_COPY = 4 };
    const Item *item = &planner->items[index];
    unsigned cost = 0;
    if (!planner->checked && has_effect(item))
        cost = 1 + PROBE * (unsigned)__builtin_popcount(planner->fallible & planner->pending & ~(1U << index));
    FOR_EACH_BIT(i, item->insn->row->writes) {
        unsigned slot = item->operation.slot[i];
        if (endangered(planner, item, slot)) cost += reg_is_vector(slot) ? VECTOR_COPY : SCALAR_COPY;
    }
    return cost;
}

static bool emit_cheapest(Planner *planner) {
    unsigned best = 0, least = UINT32_MAX;
    Set ready = 0;
    FOR_EACH_BIT(i, planner->pending) ready |= (Set) !(planner->items[i].after & planner->pending) << i;
    FOR_EACH_BIT(i, ready) {
        unsigned cost = ready == 1U << i ? 0 : extra_cost(planner, i);
        if (cost < least) best = i, least = cost;
        if (cost == 0) break;
    }
    if (ready) emit_item(planner, best);
    return ready;
}

static void add_item(Planner *planner, unsigned index, const Insn *insn) {
    const Row *row = insn->row;
    Item *item = &planner->items[index];
    if (!row->writes && !insn_is(insn, ROW_FAULTS | ROW_BRANCH | ROW_ALL_VECTORS)) return; // a nop or a hint
    *item = (Item){.insn = insn, .operation.row = row, .old_reads = row->reads & ~row->writes & ~row->news};
    item->operation.insn = (uint8_t)index;
    memcpy(item->operation.slot, insn->reg, sizeof insn->reg);
    memcpy(item->operation.imm, insn->imm, sizeof insn->imm);
    planner->pending |= 1U << index;
    if (insn_is(insn, ROW_FAULTS)) planner->fallible |= 1U << index;
    FOR_EACH_BIT(i, row_ends_loop(row) ? 0 : row->writes)
        if (reg_is_predicate(insn->reg[i])) planner->writers[insn->reg[i] - REG_P0] |= 1U << index;
}

bool plan_packet(Plan *plan, const Packet *packet) {
    Planner planner; // items are set as they are added
    memset(&planner.pending, 0, sizeof planner - offsetof(Planner, pending));
    planner.packet = packet;
    planner.plan = plan;
    planner.next_scalar = FIRST_SCALAR_TEMPORARY;
    planner.next_vector = FIRST_VECTOR_TEMPORARY;
    Insn pseudo_op; // transfers need slot 3, so a packet has one at most
    plan->count = plan->counter = 0;
    if (packet->flags & ROW_SYSTEM) return false;
    for (unsigned i = 0; i < packet->insn_count; i++) {
        const Insn *insn = &packet->insns[i];
        bool special = names_special_register(insn, plan);
        if (needs_slow_path(packet, insn) || (special && !find_pseudo_op(packet, insn, &pseudo_op))) return false;
        add_item(&planner, i, special ? &pseudo_op : insn);
    }
    planner.checked = !planner.fallible;
    divert_predicates(&planner);
    find_order(&planner);
    while (planner.pending)
        if (!emit_cheapest(&planner)) return false; // a cycle: an early store of a later load's result
    commit_predicates(&planner);
    return true;
}
