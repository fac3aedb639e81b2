#include "decode/stages.h"

#include <sys/param.h>

// The sources are those in the syntax that are only read, and are neither predicates nor part of an address. An HVX
// class has the stages of its vectors.
typedef struct ClassStages {
    uint8_t result, first_source, other_sources, accumulator;
    bool has_bubbles;
} ClassStages;

// clang-format off
#define SIMPLE   {3, 2, 2, 2, false}
#define TWO_STEP {4, 2, 2, 2, false}
#define EARLY    {3, 1, 1, 2, false}
#define MULTIPLY {4, 1, 1, 2, false}
#define STALLING {4, 1, 1, 1, true}

static const struct {
    ClassStages first;
    uint8_t since; // Arch, or 0
    ClassStages later;
} classes[TIMING_CLASS_COUNT] = {
    [TIMING_SIMPLE]          = {.first = SIMPLE},
    [TIMING_TWO_STEP]        = {.first = TWO_STEP},
    [TIMING_HALF_ADD]        = {SIMPLE, ARCH_V62, TWO_STEP},
    [TIMING_AVERAGE]         = {SIMPLE, ARCH_V66, TWO_STEP},
    [TIMING_COMPARE]         = {EARLY, ARCH_V65, SIMPLE},
    [TIMING_CALL]            = {.first = EARLY},
    [TIMING_MULTIPLY]        = {.first = MULTIPLY},
    [TIMING_MULTIPLY_ADD]    = {.first = {4, 2, 1, 1, false}},
    [TIMING_SEARCH]          = {.first = {4, 1, 2, 1, false}},
    [TIMING_FLOAT]           = {.first = {5, 1, 1, 2, false}},
    [TIMING_STALLING]        = {.first = STALLING},
    [TIMING_TRANSFER]        = {MULTIPLY, ARCH_V65, STALLING},
    [TIMING_SYNC]            = {EARLY, ARCH_V65, STALLING},
    [TIMING_CARRY]           = {STALLING, ARCH_V62, SIMPLE},
    [TIMING_CODEC]           = {STALLING, ARCH_V62, MULTIPLY},
    [TIMING_PIPELINED_LOOP]  = {STALLING, ARCH_V66, MULTIPLY},
    [TIMING_MEMORY]          = {TWO_STEP, ARCH_V66, {4, 3, 3, 2, false}},
    [TIMING_ALLOCFRAME]      = {TWO_STEP, ARCH_V65, {3, 1, 1, 1, false}},
    [TIMING_DEALLOCFRAME]    = {TWO_STEP, ARCH_V65, MULTIPLY},
    [TIMING_RETURN]          = {SIMPLE, ARCH_V65, EARLY},
    [TIMING_NEW_VALUE_JUMP]  = {SIMPLE, ARCH_V66, {3, 3, 3, 2, false}},
    [TIMING_VECTOR]          = {.first = {9, 7, 7, 7, false}},
    [TIMING_VECTOR_EARLY]    = {.first = {9, 5, 5, 7, false}},
    [TIMING_VECTOR_IN_PLACE] = {.first = {9, 5, 5, 5, false}},
    [TIMING_VECTOR_SATURATE] = {{9, 5, 5, 7, false}, ARCH_V62, {9, 7, 7, 7, false}},
};
// clang-format on

// Whatever the class is.
enum { ADDRESS_READ = 1, ADDRESS_WRITE = 3, PLAIN_READ = 2, PLAIN_WRITE = 3, LATE_WRITE = 4, HISTOGRAM_READ = 3 };

// Such as dcfetch and vscatter, whose first operand is an address though it does not say "mem".
static bool starts_with_address(const Row *row) {
    bool is_vector_memory = row->flags & ROW_HVX && (row->flags & (ROW_LOAD | ROW_STORE) || row->unit == UNIT_LD);
    return !row->addressing && (row->timing == TIMING_MEMORY || is_vector_memory);
}

Stages row_stages(const Row *row, Arch arch) {
    bool is_later = classes[row->timing].since && arch >= classes[row->timing].since;
    const ClassStages *class = is_later ? &classes[row->timing].later : &classes[row->timing].first;
    bool is_late = arch >= ARCH_V65 && row->flags & ROW_GUARDED && row->news >> row->guard & 1;
    bool wants_address = starts_with_address(row), is_first = true;
    Stages stages = {.has_bubbles = class->has_bubbles};
    for (const Operand *operand = row->operands; operand < row->operands + row->operand_count; operand++) {
        wants_address &= !operand_is_immediate(operand); // which is an absolute one
        if (operand_is_immediate(operand)) continue;
        unsigned at = operand->index, base = operand->base;
        bool reads = (row->reads & ~row->news) >> at & 1, writes = row->writes >> at & 1;
        bool is_vector = reg_is_vector(base), is_general = reg_is_general(base);
        unsigned read = writes ? class->accumulator : is_first ? class->first_source : class->other_sources;
        unsigned write = class->result + (is_late && row->timing == TIMING_SIMPLE);
        if (row->flags & ROW_LATE_PRED && reg_is_predicate(base)) write = MAX(write, LATE_WRITE);
        if (is_late && row->flags & ROW_STORE && row->writes && !is_vector) read = ADDRESS_READ;
        if (!operand->field) {
            read = PLAIN_READ, write = PLAIN_WRITE;
        } else if (is_general && (row->addressing >> at & 1 || (wants_address && reads))) {
            read = ADDRESS_READ, write = ADDRESS_WRITE + is_late, wants_address = false;
        } else if (!is_vector && (!is_general || row->flags & ROW_HVX)) {
            read = PLAIN_READ, write = row->flags & ROW_HVX ? LATE_WRITE : write;
        } else {
            is_first &= !reads || writes;
            if (row->flags & ROW_ALL_VECTORS) read = HISTOGRAM_READ;
        }
        FOR_EACH_BIT(place, operand_places(operand))
            stages.read[place] = (uint8_t)(reads ? read : 0), stages.write[place] = (uint8_t)(writes ? write : 0);
    }
    return stages;
}
