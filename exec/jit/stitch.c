#include "exec/jit/stitch.h"

#include "gen/actions.h"
#include "exec/interp/handlers.h"
#include "exec/jit/stencil.h"
#include "exec/profile/edge_counters.h"

#include <sys/mman.h>

typedef struct ActionStencils {
    Stencil checked;              // for any memory
    Stencil flat, trusted, probe; // of an action that may fail; the first two need flat memory
} ActionStencils;

#ifdef HAVE_STENCILS
static const uint8_t stencil_code[] = {
#include "gen/stencil_code.inc"
};
static const Hole stencil_holes[] = {
#include "gen/stencil_holes.inc"
};
static const ActionStencils stencils[SCALAR_ACTION_COUNT] = {
#include "gen/stencil_actions.inc"
};
#include "gen/stencil_specials.inc"
#else
static const uint8_t stencil_code[1];
static const Hole stencil_holes[1];
static const ActionStencils stencils[SCALAR_ACTION_COUNT];
static const Stencil stencil_hand_over, stencil_direct_exit, stencil_indirect_exit, stencil_expect_target;
static const Stencil stencil_count_jump, stencil_count_call, stencil_count_indirect;
#endif

enum {
    AREA_BYTES = 24 << 20,
    MAX_SITES = 1 << 18,
    BLOCK_MAX_BYTES = 1 << 20, // far more than a full block of the largest stencils
    BLOCK_MAX_SITES = 4 * BLOCK_MAX_PACKETS,
};

// One mapping, so that all of it is within reach of a 32-bit displacement.
struct Stitcher {
    uint8_t hot[AREA_BYTES], cold[AREA_BYTES];
    uint32_t counts[MAX_SITES]; // by Op.site
    uint8_t *jumps[MAX_SITES];  // the displacement that a link fills in
    uint8_t *hot_end, *cold_end;
    uint32_t site_count;
    const Jump *counted; // of the branch being placed, or NULL
};

typedef struct Patch {
    uintptr_t values[HOLE_COUNT];
    HoleKind follows; // the successor that will be placed right after, or HOLE_COUNT
} Patch;

Stitcher *stitcher_create(void) {
    if (stencil_hand_over.size == 0 || host_best_level() < HOST_AVX2) return NULL;
    // NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec): exits are patched as the code runs
    Stitcher *stitcher = mmap(NULL, sizeof *stitcher, PROT_READ | PROT_WRITE | PROT_EXEC,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stitcher == MAP_FAILED) return NULL;
    stitcher->hot_end = stitcher->hot;
    stitcher->cold_end = stitcher->cold;
    stitcher->site_count = 1; // site 0 stands for every exit that is not stitched
    return stitcher;
}

void stitcher_destroy(Stitcher *stitcher) {
    if (stitcher) munmap(stitcher, sizeof *stitcher);
}

bool stitcher_is_full(const Stitcher *stitcher) {
    return stitcher->hot_end + BLOCK_MAX_BYTES > stitcher->hot + AREA_BYTES ||
           stitcher->cold_end + BLOCK_MAX_BYTES > stitcher->cold + AREA_BYTES ||
           stitcher->site_count + BLOCK_MAX_SITES > MAX_SITES;
}

static void fill_relative(uint8_t *at, uintptr_t target) {
    uint32_t displacement = (uint32_t)(target - (uintptr_t)at - 4);
    memcpy(at, &displacement, 4);
}

static void fill(uint8_t *at, const Hole *hole, uintptr_t value) {
    value += (uintptr_t)(intptr_t)hole->addend - (hole->form == HOLE_RELATIVE_32 ? (uintptr_t)at : 0);
    if (hole->form == HOLE_ABSOLUTE_64)
        memcpy(at, &value, 8);
    else
        memcpy(at, &value, 4);
}

static const Hole *last_hole(const Stencil *stencil) {
    return &stencil_holes[stencil->first_hole + stencil->hole_count - 1];
}

// Whether the stencil can fall into `follows`, if need be by turning its last condition round.
static bool falls_into(const Stencil *stencil, HoleKind follows) {
    return (stencil->final_jumps >= 1 && last_hole(stencil)->kind == follows) ||
           (stencil->final_jumps == 2 && last_hole(stencil)[-1].kind == follows);
}

static size_t placed_size(const Stencil *stencil, HoleKind follows) {
    return stencil->size - (falls_into(stencil, follows) ? JUMP_BYTES : 0);
}

// Copies a stencil to *end, and moves that past it.
static uint8_t *place(uint8_t **end, const Stencil *stencil, Patch *patch) {
    uint8_t *code = *end;
    size_t size = placed_size(stencil, patch->follows);
    *end += size;
    if (patch->follows != HOLE_COUNT) patch->values[patch->follows] = (uintptr_t)*end;
    memcpy(code, stencil_code + stencil->code, size);
    for (const Hole *hole = stencil_holes + stencil->first_hole; hole <= last_hole(stencil) && hole->offset < size;
         hole++)
        fill(code + hole->offset, hole, patch->values[hole->kind]);
    if (size < stencil->size && last_hole(stencil)->kind != patch->follows) {
        code[size - JUMP_BYTES] ^= 1;
        fill_relative(code + size - 4, patch->values[last_hole(stencil)->kind]);
    }
    return code;
}

static uintptr_t hand_over(uint8_t **end, Op *op, Handler *handler) {
    Patch patch = {{[HOLE_wide0] = (uintptr_t)op, [HOLE_wide1] = (uintptr_t)handler}, HOLE_COUNT};
    return (uintptr_t)place(end, &stencil_hand_over, &patch);
}

// Where a direct exit goes until it has been patched, and whenever the fuel has run out.
static BlockExit run_unpatched(HANDLER_PARAMETERS) {
    if (fuel >= 0 && op->link != op && !block_of(op->link)->stitched) CONTINUE_AT(op->link);
    TAIL_CALL run_unlinked(cpu, op, fuel, map);
}

static Patch exit_patch(Stitcher *stitcher, Op *exit, Handler *fallback) {
    uintptr_t stub = hand_over(&stitcher->cold_end, exit, fallback);
    return (Patch){{[HOLE_wide0] = (uintptr_t)exit->cost,
                    [HOLE_counter] = (uintptr_t)&stitcher->counts[exit->site],
                    [HOLE_taken] = stub,
                    [HOLE_failed] = stub},
                   HOLE_COUNT};
}

static void place_count(const Stitcher *stitcher, uint8_t **end, const Op *exit, bool direct) {
    const Jump *jump = stitcher->counted;
    if (!jump) return;
    Patch patch = {{[HOLE_wide0] = (uintptr_t)exit->cost, [HOLE_wide1] = (uintptr_t)jump}, HOLE_next};
    place(end,
          !direct                   ? &stencil_count_indirect
          : jump->kind == EDGE_JUMP ? &stencil_count_jump
                                    : &stencil_count_call,
          &patch);
}

static uintptr_t place_indirect_exit(Stitcher *stitcher, uint8_t **end, Op *exit) {
    Patch patch = exit_patch(stitcher, exit, run_missed);
    uintptr_t start = (uintptr_t)*end;
    place_count(stitcher, end, exit, false);
    place(end, &stencil_indirect_exit, &patch);
    return start;
}

// `flags` are those of the branch before it.
static uintptr_t place_exit(Stitcher *stitcher, uint8_t **end, Op *exit, uint32_t flags) {
    exit->site = stitcher->site_count++;
    if (!(flags & (ROW_DIRECT | ROW_HIDDEN))) return place_indirect_exit(stitcher, end, exit);
    Patch expectation = {{[HOLE_imm0] = exit->target}, HOLE_next}, patch = exit_patch(stitcher, exit, run_unpatched);
    if (flags & ROW_HIDDEN) expectation.values[HOLE_failed] = place_indirect_exit(stitcher, &stitcher->cold_end, exit);
    uintptr_t start = (uintptr_t)*end;
    if (flags & ROW_HIDDEN) place(end, &stencil_expect_target, &expectation);
    place_count(stitcher, end, exit, true);
    uint8_t *code = place(end, &stencil_direct_exit, &patch);
    const Hole *link = last_hole(&stencil_direct_exit);
    while (link->kind != HOLE_taken) link--;
    stitcher->jumps[exit->site] = code + link->offset;
    return start;
}

static void place_branch(Stitcher *stitcher, const Stencil *stencil, Patch *patch, Op *exit, uint32_t flags) {
    bool never_taken = flags & ROW_DIRECT && flags & ROW_CONDITIONAL && exit->link == exit;
    if (never_taken) {
        patch->values[HOLE_taken] = place_exit(stitcher, &stitcher->cold_end, exit, flags);
        place(&stitcher->hot_end, stencil, patch);
        return;
    }
    uint8_t *code = stitcher->hot_end;
    patch->follows = HOLE_taken;
    stitcher->hot_end += placed_size(stencil, HOLE_taken);
    place_exit(stitcher, &stitcher->hot_end, exit, flags);
    patch->values[HOLE_next] = (uintptr_t)stitcher->hot_end;
    place(&code, stencil, patch);
}

static const Stencil *stencil_for(Origin origin, bool flat) {
    const Row *row = &isa_rows[origin.opcode];
    if (row->flags & ROW_HVX) return NULL;
    const ActionStencils *choices = &stencils[row->action];
    const Stencil *stencil = &choices->checked;
    if (origin.mode == MODE_PROBE)
        stencil = &choices->probe;
    else if (flat && row->flags & ROW_FAULTS)
        stencil = origin.mode == MODE_TRUSTED ? &choices->trusted : &choices->flat;
    return stencil->size ? stencil : NULL;
}

static void place_operation(Stitcher *stitcher, Op *op, Origin origin, const Stencil *stencil) {
    const Row *row = &isa_rows[origin.opcode];
    Patch patch = {{[HOLE_imm0] = op->imm[0], [HOLE_imm1] = op->imm[1]}, HOLE_next};
    for (unsigned i = 0; i < row->reg_count; i++)
        patch.values[HOLE_slot0 + i] = offsetof(Cpu, reg) + sizeof(uint32_t) * op->slot[i];
    if (row->flags & ROW_FAULTS) patch.values[HOLE_failed] = hand_over(&stitcher->cold_end, op, run_slow_path);
    if (row->flags & ROW_BRANCH && origin.mode != MODE_PROBE)
        place_branch(stitcher, stencil, &patch, op + 1, row->flags);
    else
        place(&stitcher->hot_end, stencil, &patch);
}

static Handler *handler_at(uint8_t *code) { return (Handler *)code; }

void stitch_block(Stitcher *stitcher, Block *block, bool flat) {
    if (stitcher_is_full(stitcher)) return;
    block->stitched = stitcher->hot_end;
    bool native = true; // control may arrive here from the stencil before
    for (unsigned i = 1; i < block->op_count; i++) {
        Op *op = &block->ops[i];
        Origin origin = block_origins(block)[i];
        uint8_t *code = stitcher->hot_end;
        if (origin.opcode == ORIGIN_EXIT) continue;
        if (origin.opcode == ORIGIN_COUNT && stencil_for(block_origins(block)[i + 1], flat)) {
            op->run = handler_at(code); // the branch's exit will do its work
            continue;
        }
        stitcher->counted = block_origins(block)[i - 1].opcode == ORIGIN_COUNT ? op_jump(op - 1) : NULL;
        const Stencil *stencil = origin.opcode < OPCODE_COUNT ? stencil_for(origin, flat) : NULL;
        if (stencil)
            place_operation(stitcher, op, origin, stencil);
        else if (origin.opcode == ORIGIN_END)
            place_exit(stitcher, &stitcher->hot_end, op + 1, ROW_DIRECT);
        else if (native)
            hand_over(&stitcher->hot_end, op, op->run);
        native = stencil || origin.opcode == ORIGIN_END;
        if (native) op->run = handler_at(code);
    }
    block->ops[0].run = handler_at(block->stitched);
    for (unsigned i = 1; i < block->op_count; i++)
        if (block_origins(block)[i].opcode == ORIGIN_EXIT) stitch_link(stitcher, &block->ops[i]);
}

void stitch_link(Stitcher *stitcher, const Op *exit) {
    uint8_t *jump = stitcher->jumps[exit->site];
    if (jump && exit->link != exit && block_of(exit->link)->stitched)
        fill_relative(jump, (uintptr_t)block_of(exit->link)->stitched);
}

// No block is shorter than this stencil, since each ends with it or with an exit.
void stitch_redirect(Block *block) {
    uint8_t *code = block->stitched;
    if (code) hand_over(&code, block->ops, block->ops[0].run);
}

uint32_t stitch_exit_count(const Stitcher *stitcher, const Op *exit) { return stitcher->counts[exit->site]; }
