#include "sim/check/packets.h"

#include "sim/check/accesses.h"
#include "sim/check/findings.h"
#include "sim/check/replacements.h"
#include "sim/check/rounding.h"
#include "sim/check/stack.h"
#include "sim/check/system_calls.h"
#include "exec/translate/inspection.h"
#include "exec/memory/soft_tlb.h"
#include "decode/registers.h"

#include <stdlib.h>

// The packet on the slow path. Its shadows wait here, as its results do in the reference engine.
typedef struct Progress {
    const Packet *packet;
    uint32_t growth;
    unsigned done; // a bit for each instruction that has been seen
    const uint32_t *results[PACKET_MAX_INSNS][MAX_REGS];
    Effects effects[PACKET_MAX_INSNS];
} Progress;

Progress *progress_create(void) { return aligned_alloc(_Alignof(Progress), sizeof(Progress)); }

static Checker *take_up(Inspector *inspector, Cpu *cpu, uint32_t pc, bool is_fast) {
    Checker *checker = (Checker *)inspector;
    checker->cpu = cpu, checker->pc = pc, checker->is_fast = is_fast;
    return checker;
}

static const Bits *result_shadow(const Effects *effects, unsigned operand) {
    return effects->tainted >> operand & 1 ? &effects->undefined[operand] : NULL;
}

// Fast code.

static bool replaces(const Inspector *inspector, uint32_t address) {
    return hash_table_get(&((const Checker *)inspector)->replacements, address);
}

static bool means_rounding(const Inspector *inspector, uint32_t packet) {
    return rounding_was_meant((const Checker *)inspector, packet);
}

static bool serve(Inspector *inspector, Cpu *cpu, uint32_t address) {
    return replacement_serve(take_up(inspector, cpu, address, true)) == SERVICE_DONE;
}

static bool grow_stack(Inspector *inspector, Cpu *cpu, uint32_t bytes) {
    return stack_grow(take_up(inspector, cpu, 0, true), bytes);
}

// Its shadows must not be set if the op is going to fail.
static bool will_pass(Cpu *cpu, const Effects *effects) {
    Context cx = {.cpu = cpu, .map = memory_soft_tlb(cpu->memory)};
    const Touches *touches = &effects->touches;
    for (const Touch *touch = touches->list; touch < touches->list + touches->count; touch++) {
        Reach access = {touch->extent.address, touch->extent.size, touch->alignment > 1 ? FIT_ALIGNED : FIT_ANYWHERE};
        if (access.size == 1) access.fit = FIT_ALIGNED;
        if (!reach(&cx, touch->stores ? ACCESS_WRITE : ACCESS_READ, access, &(uint8_t *){NULL})) return false;
    }
    return true;
}

static bool inspect(Inspector *inspector, Cpu *cpu, const Inspection *inspection) {
    Checker *checker = take_up(inspector, cpu, inspection->packet, true);
    Effects *effects = checker->progress->effects;
    Instance instance = {inspection->row, inspection->slot, inspection->imm, {0}, {0}};
    Bits room[MAX_REGS];
    FOR_EACH_BIT(i, instance.row->reads) {
        unsigned slot = instance.slot[i];
        instance.values[i] = reg_is_vector(slot) ? (void *)cpu_vector(cpu, slot) : &cpu->reg[slot];
        instance.undefined[i] = register_shadow(cpu, slot, &room[i]);
    }
    (inspection->duties & DUTY_PROPAGATE ? try_instruction : try_accesses)(checker, &instance, effects);
    if (effects->fails) return false;
    if (inspection->duties & DUTY_FILTER &&
        (!will_pass(cpu, effects) || (inspection->duties & DUTY_STRICT && effects->loads_undefined) ||
         !check_accesses(checker, &instance, effects, inspection->growth)))
        return false;
    if (!(inspection->duties & DUTY_PROPAGATE)) return true;
    FOR_EACH_BIT(i, effects->written) register_set_shadow(cpu, instance.slot[i], result_shadow(effects, i));
    apply_stores(checker, effects);
    return true;
}

// The slow path: the shadows of operands.

#define FOR_EACH_RESULT(index, operand, progress, wanted)         \
    FOR_EACH_BIT(index, (progress)->done)                         \
        FOR_EACH_BIT(operand, (progress)->effects[index].written) \
            if ((progress)->packet->insns[index].reg[operand] == (wanted))

// That of the AND of its writers, in which a zero that is defined settles a bit. False if it has none.
static bool new_predicate_shadow(const Progress *progress, unsigned reg, Bits *shadow) {
    uint32_t any = 0, may_be_set = UINT8_MAX;
    bool is_written = false;
    FOR_EACH_RESULT(index, operand, progress, reg) {
        const Bits *own = result_shadow(&progress->effects[index], operand);
        any |= own ? own->scalar : 0;
        may_be_set &= *progress->results[index][operand] | (own ? own->scalar : 0);
        is_written = true;
    }
    shadow->scalar = any & may_be_set;
    return is_written;
}

static const void *operand_shadow(const Checker *checker, const Insn *insn, unsigned operand, Bits *room) {
    const Progress *progress = checker->progress;
    unsigned reg = insn->reg[operand];
    bool is_new = insn_reads_new(insn, operand);
    if (is_new && reg_is_predicate(reg) && new_predicate_shadow(progress, reg, room)) return room->scalar ? room : NULL;
    FOR_EACH_RESULT(index, result, progress, reg) {
        bool is_forwarded = reg_is_vector(reg) && insn_is(&progress->packet->insns[index], ROW_CUR | ROW_TMP);
        if (is_forwarded || (is_new && index == insn->producer))
            return result_shadow(&progress->effects[index], result);
    }
    if (reg_is_extension(reg)) {
        FOR_EACH_RESULT(index, result, progress, extended_by(reg))
        if (insn_is(&progress->packet->insns[index], ROW_CUR | ROW_TMP)) return NULL;
    }
    return register_shadow(checker->cpu, reg, room);
}

// Findings about values.

static unsigned doubtful_operand(const Instance *instance, Doubt doubt) {
    const Row *row = instance->row;
    unsigned among = deciding_operands(row, instance->slot);
    if (row->flags & ROW_GUARDED && doubt == DOUBT_BRANCH && instance->undefined[row->guard]) return row->guard;
    FOR_EACH_BIT(i, among)
        if (instance->undefined[i]) return i;
    return NO_OPERAND;
}

static bool report_doubt(Checker *checker, const Instance *instance, Doubt doubt, unsigned operand) {
    bool is_branch = doubt == DOUBT_BRANCH;
    if (!finding_begin(checker, CHECK_UNINIT, is_branch ? "branch on an undefined value" : "undefined address"))
        return true;
    if (operand == NO_OPERAND) {
        finding_say(checker, "the return address in the frame is undefined");
        return finding_end(checker, NO_OPERAND);
    }
    unsigned reg = instance->slot[operand];
    RegisterName name = register_name(reg);
    if (reg_is_vector(reg)) {
        finding_say(checker, "%s is undefined in ", name.text);
        finding_say_lanes(checker, instance->undefined[operand], checker->cpu->vector_bytes, 1);
    } else if (reg_is_predicate(reg)) {
        finding_say(checker, "%s is undefined", name.text);
    } else {
        finding_say(checker, "%s = 0x%08x, and its bits 0x%08x are undefined", name.text,
                    *(const uint32_t *)instance->values[operand], *(const uint32_t *)instance->undefined[operand]);
    }
    finding_advise(checker, "To find where that came from in the debugger: watch a register or its source in memory, "
                            "then reverse-continue.\n");
    return finding_end(checker, reg);
}

// What has been reported counts as defined from then on, so that one mistake gives one finding.
static void forgive(Checker *checker, Instance *instance, unsigned operand) {
    Progress *progress = checker->progress;
    unsigned reg = instance->slot[operand];
    instance->undefined[operand] = NULL;
    if (!(instance->row->news >> operand & 1)) {
        register_set_shadow(checker->cpu, reg, NULL);
        return;
    }
    FOR_EACH_RESULT(index, result, progress, reg) progress->effects[index].tainted &= ~(1U << result);
}

static bool follow_values(Checker *checker, Instance *instance, Effects *effects) {
    for (try_instruction(checker, instance, effects); effects->doubt; try_instruction(checker, instance, effects)) {
        unsigned operand = doubtful_operand(instance, effects->doubt);
        if (!report_doubt(checker, instance, effects->doubt, operand)) return false;
        if (operand == NO_OPERAND) {
            effects->tainted = 0;
            break;
        }
        forgive(checker, instance, operand);
    }
    return true;
}

// The result's lanes have the size that its syntax gives first: "%0.h = ...".
static unsigned lane_bytes_of(const Row *row) {
    const char *type = strchr(isa_syntax((Opcode)(row - isa_rows)), '.');
    if (type && *++type == 'u') type++;
    return !type ? 1 : *type == 'w' ? 4 : *type == 'h' ? 2 : 1;
}

// Padding lanes may saturate as they like.
static bool check_saturation(Checker *checker, const Instance *instance, const Effects *effects) {
    unsigned length = checker->cpu->vector_bytes, lane_bytes = lane_bytes_of(instance->row);
    Bits marks[MAX_REGS];
    try_saturation(checker, instance, marks);
    FOR_EACH_BIT(i, instance->row->writes) {
        const Bits *undefined = result_shadow(effects, i);
        uint8_t any = 0;
        for (unsigned at = 0; undefined && at < length; at++)
            if (undefined->bytes[at]) memset(&marks[i].bytes[at - at % lane_bytes], 0, lane_bytes);
        for (unsigned at = 0; reg_is_vector(instance->slot[i]) && at < length; at++) any |= marks[i].bytes[at];
        if (!any || !finding_begin(checker, CHECK_SATURATION, "saturation")) continue;
        finding_say(checker, "%s saturates in ", register_name(instance->slot[i]).text);
        finding_say_lanes(checker, marks[i].bytes, length, lane_bytes);
        return finding_end(checker, instance->slot[i]);
    }
    return true;
}

// The slow path: a packet from start to finish.

static bool begin(Inspector *inspector, Cpu *cpu, Packet *packet) {
    Checker *checker = take_up(inspector, cpu, packet->address, false);
    Progress *progress = checker->progress;
    checker->origin_count = 0, checker->insn = -1;
    checker->stray.is_watched = packet->flags & ROW_SYSTEM;
    if (replaces(inspector, packet->address)) {
        Service service = replacement_serve(checker);
        if (service == SERVICE_STOPPED) return false;
        if (service == SERVICE_DONE) packet_make_return(packet, packet->address, cpu->arch);
    }
    progress->packet = packet, progress->done = 0;
    progress->growth = checks(checker, CHECK_OF_FRAMES) ? stack_growth(packet) : 0;
    if (!progress->growth || progress->growth == STACK_MOVES) return true;
    checker->insn = stack_pointer_writer(packet);
    return stack_grow(checker, progress->growth);
}

static bool instruction(Inspector *inspector, const Insn *insn, void *const *operands) {
    Checker *checker = (Checker *)inspector;
    Progress *progress = checker->progress;
    unsigned index = (unsigned)(checker->insn = (int)(insn - progress->packet->insns));
    Effects *effects = &progress->effects[index];
    Instance instance = {insn->row, insn->reg, insn->imm, {0}, {0}};
    Bits room[MAX_REGS];
    unsigned followed = row_ends_loop(insn->row) ? deciding_operands(insn->row, insn->reg) : insn->row->reads;
    for (unsigned i = 0; i < insn->row->reg_count; i++) {
        instance.values[i] = progress->results[index][i] = operands[i];
        if (followed >> i & 1 && checks(checker, CHECK_UNINIT))
            instance.undefined[i] = operand_shadow(checker, insn, i, &room[i]);
    }
    if (!follow_values(checker, &instance, effects) || !check_accesses(checker, &instance, effects, progress->growth))
        return false;
    progress->done |= 1U << index;
    if (progress->packet->store_first && checks(checker, CHECK_UNINIT)) apply_stores(checker, effects); // for its load
    bool needs_vtcm = row_scatters_or_gathers(insn->row) || memchr(insn->reg, REG_VTMP, insn->row->reg_count);
    if (checks(checker, CHECK_VTCM) && needs_vtcm && !check_vtcm(checker, &instance, effects)) return false;
    if (checks(checker, CHECK_SATURATION) && insn_is(insn, ROW_SATURATES) && !insn_is(insn, ROW_ALL_VECTORS))
        return check_saturation(checker, &instance, effects);
    if (insn_opcode(insn) != OP_J2_trap0) return true;
    checker->stray.is_watched = true;
    return check_system_call(checker, insn->imm[0]);
}

static void set_shadows(Checker *checker, const Insn *insn, const Effects *effects) {
    Cpu *cpu = checker->cpu;
    Bits shadow;
    FOR_EACH_BIT(i, effects->written) {
        unsigned reg = insn->reg[i];
        if (reg_is_predicate(reg) && new_predicate_shadow(checker->progress, reg, &shadow))
            register_set_shadow(cpu, reg, &shadow);
        else if (insn_commits(insn, reg))
            register_set_shadow(cpu, reg, result_shadow(effects, i));
        if (insn_commits(insn, reg) && insn_clears_extension(insn, cpu->arch, reg))
            register_set_shadow(cpu, extension_of(reg), NULL);
    }
    apply_stores(checker, effects);
    if (insn_opcode(insn) == OP_J2_trap0) register_set_shadow(cpu, REG_R0, NULL); // the system's answer
    if (!insn_is(insn, ROW_ALL_VECTORS) || !effects->stores_undefined) return;
    memset(&shadow, UINT8_MAX, sizeof shadow);
    for (unsigned reg = REG_V0; reg < REG_Q0; reg++) register_set_shadow(cpu, reg, &shadow);
}

static bool finish(Inspector *inspector) {
    Checker *checker = (Checker *)inspector;
    const Progress *progress = checker->progress;
    FOR_EACH_RESULT(index, operand, progress, REG_SP) {
        checker->insn = (int)index;
        if (progress->growth == STACK_MOVES &&
            !stack_move(checker, &progress->packet->insns[index], *progress->results[index][operand]))
            return false;
    }
    FOR_EACH_BIT(index, checks(checker, CHECK_UNINIT) ? progress->done : 0)
        set_shadows(checker, &progress->packet->insns[index], &progress->effects[index]);
    return true;
}

void packets_connect(Inspector *inspector) {
    inspector->replaces = replaces, inspector->means_rounding = means_rounding;
    inspector->serve = serve, inspector->grow_stack = grow_stack, inspector->inspect = inspect;
    inspector->begin = begin, inspector->instruction = instruction, inspector->finish = finish;
}
