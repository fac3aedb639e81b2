#include "exec/jit/vector/samples.h"

#include "exec/jit/native.h"
#include "exec/interp/threaded.h"

#include <string.h>

enum { SAMPLE = 1 }; // no HVX instruction has a second immediate, so that holds the place of its sample

typedef struct Sample {
    bool is_seen;
    uint8_t changed; // the bits that have, in any byte
    uint8_t bytes[];
} Sample;

static BlockExit run_sampling(HANDLER_PARAMETERS) {
    const CodeMemory *memory = &cpu->runner.native->memory;
    Sample *sample = (Sample *)(memory->data + op->imm[SAMPLE]);
    unsigned slot = op->slot[0], size = op->imm[0];
    const uint8_t *bytes = reg_is_vector(slot) ? cpu_vector(cpu, slot) : (const uint8_t *)&cpu->reg[slot];
    if (!sample->is_seen) memcpy(sample->bytes, bytes, size);
    sample->is_seen = true;
    sample->changed |= size == 1 ? *bytes ^ *sample->bytes : memcmp(bytes, sample->bytes, size) ? UINT8_MAX : 0;
    CONTINUE_AT(op + 1);
}

Op sampling_op(CodeMemory *memory, Op *op, unsigned operand, unsigned size) {
    if (!op->imm[SAMPLE])
        op->imm[SAMPLE] = (uint32_t)((uint8_t *)code_memory_allocate(memory, sizeof(Sample) + size) - memory->data);
    return (Op){run_sampling, .slot = {op->slot[operand]}, .imm = {size, op->imm[SAMPLE]}};
}

const uint8_t *steady_operand(const CodeMemory *memory, const Op *op, uint8_t bits) {
    const Sample *sample = (const Sample *)(memory->data + op->imm[SAMPLE]);
    return op->imm[SAMPLE] && sample->is_seen && !(sample->changed & bits) ? sample->bytes : NULL;
}
