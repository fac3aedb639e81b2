// A function that keeps vectors on the stack aligns r29 for them. The alignment alone is not enough, since a variable
// may ask for more than a vector needs, so each length is tried against the whole frame.
#include "loader/vector_frames.h"

#include "decode/packet.h"

#include <string.h>

enum { PROLOGUE_WORDS = 24 }; // how far allocframe may lie before the alignment

typedef struct StackFrame {
    int64_t size;       // or -1 without an allocframe
    uint32_t alignment; // 0 until r29 has been aligned
    bool released;      // later code may be another function's
    bool address_taken; // so it may hold objects of any size
    int64_t top[2];     // the end of its highest access, if vectors have 64 bytes and if they have 128
    unsigned lengths;
    uint32_t pointers; // bit n: register n holds r29 + offsets[n]
    int32_t offsets[32];
} StackFrame;

static bool has_register(const Insn *insn, unsigned places, unsigned reg) {
    FOR_EACH_BIT(place, places)
        if (insn->reg[place] == reg) return true;
    return false;
}

static bool is_addition(const Insn *insn) {
    return insn_opcode(insn) == OP_A2_addi || insn_opcode(insn) == OP_SA1_addsp;
}

// Loads and masked stores may be given any address on purpose, since they ignore its low bits.
static bool is_whole_store(const Insn *insn) {
    return insn_opcode(insn) == OP_V6_vS32b_ai || insn_opcode(insn) == OP_V6_vS32b_new_ai;
}

static bool slot_fits(const StackFrame *frame, int64_t offset, int32_t index, int length) {
    int64_t start = offset + (int64_t)index * length;
    return frame->alignment >= (unsigned)length && start % length == 0 && start >= 0 &&
           (frame->size < 0 || start + length <= frame->size);
}

static void note_access(StackFrame *frame, const Insn *insn) {
    unsigned addressing = insn->row->addressing, base = addressing ? insn->reg[__builtin_ctz(addressing)] : REG_C0;
    int32_t offset = (int32_t)insn->imm[0];
    if (is_whole_store(insn) && !frame->released && reg_is_general(base) && frame->pointers >> base & 1) {
        bool narrow = slot_fits(frame, frame->offsets[base], offset, 64);
        if (narrow != slot_fits(frame, frame->offsets[base], offset, 128)) frame->lengths |= narrow ? 64 : 128;
    }
    if (!has_register(insn, insn->row->reads, REG_SP)) return;
    frame->address_taken |=
        base != REG_SP || addressing & (addressing - 1) || has_register(insn, insn->row->reads & ~addressing, REG_SP);
    for (int wide = 0; wide < 2; wide++) {
        int64_t end = insn_is(insn, ROW_HVX) ? (offset + 1LL) * (64 << wide) : offset + 1LL;
        if (end > frame->top[wide]) frame->top[wide] = end;
    }
}

// False once r29 has been moved for a new frame, or for an array whose size varies.
static bool note_results(StackFrame *frame, const Insn *insn) {
    bool from_stack = has_register(insn, insn->row->reads, REG_SP);
    FOR_EACH_BIT(place, insn->row->writes) {
        unsigned reg = insn->reg[place];
        if (reg == REG_SP && insn_is(insn, ROW_LOAD)) {
            frame->released = true; // by deallocframe
        } else if (reg == REG_SP) {
            return false;
        } else if (from_stack && is_addition(insn)) {
            frame->pointers |= 1U << reg;
            frame->offsets[reg] = (int32_t)insn->imm[0];
        } else if (reg_is_general(reg)) {
            frame->pointers &= ~(1U << reg);
        }
    }
    return true;
}

static bool follow_body(StackFrame *frame, const Packet *packet) {
    StackFrame after = *frame;
    FOR_EACH_INSN(insn, packet)
        if (!note_results(&after, insn)) return false;
    FOR_EACH_INSN(insn, packet) note_access(frame, insn);
    frame->released = after.released;
    frame->pointers = packet->flags & ROW_BRANCH ? 1U << REG_SP : after.pointers;
    memcpy(frame->offsets, after.offsets, sizeof after.offsets);
    return true;
}

static void follow_prologue(StackFrame *frame, const Packet *packet) {
    FOR_EACH_INSN(insn, packet) {
        if (!has_register(insn, insn->row->writes, REG_SP)) continue;
        if (insn_is(insn, ROW_STORE))
            frame->size = insn->imm[0]; // allocframe
        else if (frame->size >= 0 && is_addition(insn))
            frame->size -= (int32_t)insn->imm[0];
        else if (insn_opcode(insn) != OP_A2_andir)
            frame->size = -1;
    }
}

// Beside its objects, a frame has at most one aligned block, for saved registers. So if all of its objects are in sight
// and only long vectors fill it, the vectors are long.
static bool only_long_vectors_fill(const StackFrame *frame) {
    enum { BLOCK = 128 };
    return frame->alignment == BLOCK && !frame->address_taken && frame->top[1] <= frame->size &&
           frame->size <= frame->top[1] + BLOCK && frame->size > (frame->top[0] + BLOCK - 1) / BLOCK * BLOCK + BLOCK;
}

// The word at `anchor` aligns r29.
static unsigned lengths_in_function(const uint32_t *words, size_t count, size_t anchor) {
    StackFrame frame = {.size = -1, .pointers = 1U << REG_SP};
    Packet packet;
    size_t at = anchor > PROLOGUE_WORDS ? anchor - PROLOGUE_WORDS : 0;
    while (at && at < anchor && !word_ends_packet(words[at - 1])) at++;
    for (; at < count; at += packet.word_count ?: 1) {
        unsigned available = count - at < PACKET_MAX_WORDS ? count - at : PACKET_MAX_WORDS;
        if (packet_decode(&packet, words + at, available, 0, ARCH_LATEST) != PACKET_OK) {
            if (at > anchor) break;
            packet.word_count = 0; // padding may lie before a function
            frame.size = -1;
        } else if (at > anchor) {
            if (!frame.alignment || !follow_body(&frame, &packet)) break;
        } else {
            follow_prologue(&frame, &packet);
            FOR_EACH_INSN(insn, &packet)
                if (at + insn->word == anchor && insn_opcode(insn) == OP_A2_andir) frame.alignment = -insn->imm[0];
        }
    }
    return frame.lengths | (only_long_vectors_fill(&frame) ? 128 : 0);
}

// r29 = and(r29,#-64), or more. Its low six bits lie at 5 to 10, between the two registers.
static bool aligns_stack(uint32_t word) {
    const Row *row = &isa_rows[OP_A2_andir];
    uint32_t mask = row->mask | 31 << 16 | 63 << 5 | 31, sign = 1 << 21;
    return (word & (mask | sign)) == (row->match | sign | REG_SP << 16 | REG_SP);
}

unsigned lengths_in_frames(const uint32_t *code, size_t words) {
    unsigned lengths = 0;
    for (size_t i = 0; i < words; i++)
        if (aligns_stack(code[i])) lengths |= lengths_in_function(code, words, i);
    return lengths;
}
