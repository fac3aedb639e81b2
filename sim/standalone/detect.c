#include "sim/standalone/detect.h"

#include "exec/cpu/system.h"

enum { BUFFER_WORDS = 4096 };

typedef enum Clue { CALLS_LINUX = 1, CALLS_HOST = 2, SETS_VECTORS = 4, STOPS = 8, SETS_SYSCFG = 16 } Clue;

static const uint32_t ENDS_PACKET = 3 << 14;

static unsigned clues_in(const uint32_t *words, size_t count) {
    const Row *transfer = &isa_rows[OP_Y2_tfrsrcr], *stop = &isa_rows[OP_Y2_stop];
    uint32_t trap0 = isa_rows[OP_J2_trap0].match | ENDS_PACKET, first_number = 1 << 2;
    uint32_t transfer_mask = transfer->mask | transfer->operands[0].field;
    unsigned clues = 0;
    for (size_t i = 0; i < count; i++)
        clues |= (words[i] == (trap0 | first_number)) * CALLS_LINUX | (words[i] == trap0) * CALLS_HOST |
                 ((words[i] & transfer_mask) == (transfer->match | SREG_EVB)) * SETS_VECTORS |
                 ((words[i] & transfer_mask) == (transfer->match | SREG_SYSCFG)) * SETS_SYSCFG |
                 ((words[i] & (stop->mask | ENDS_PACKET)) == (stop->match | ENDS_PACKET)) * STOPS;
    return clues;
}

static unsigned clues_in_segment(const Image *program, const Segment *segment) {
    uint32_t words[BUFFER_WORDS];
    unsigned clues = 0;
    Failure ignored; // loading will meet it again
    for (uint64_t done = -segment->address % 4; done < segment->file_size; done += sizeof words) {
        Segment part = {.file_offset = segment->file_offset + done, .file_size = segment->file_size - done};
        if (part.file_size > sizeof words) part.file_size = sizeof words;
        if (image_read_segment(program, &part, words, &ignored)) clues |= clues_in(words, part.file_size / 4);
    }
    return clues;
}

static unsigned clues_in_program(const Image *program) {
    unsigned clues = 0;
    for (unsigned i = 0; i < program->segment_count; i++)
        if (program->segments[i].permissions & ACCESS_EXECUTE)
            clues |= clues_in_segment(program, &program->segments[i]);
    return clues;
}

bool writes_syscfg(const Image *program) { return clues_in_program(program) & SETS_SYSCFG; }

bool looks_standalone(const Image *program) {
    // A standalone program that uses dlopen has an interpreter too, but with an empty name.
    if (program->relocatable || (program->interpreter && *program->interpreter)) return false;
    unsigned clues = clues_in_program(program) & ~SETS_SYSCFG;
    // A program that has an event table may have its own use for trap0(#1). Constants can look like any one clue.
    return clues & CALLS_LINUX ? clues & SETS_VECTORS && clues & (CALLS_HOST | STOPS) : clues != 0;
}
