// Checks the encodings and writes what the decoder and the disassembler work from.
#include "gen/model.h"

#include <ctype.h>
#include <string.h>

static const char *const duplex_units[DUPLEX_GROUPS] = {
    [DUPLEX_L1] = "SUBINSN_L1", [DUPLEX_L2] = "SUBINSN_L2", [DUPLEX_S1] = "SUBINSN_S1",
    [DUPLEX_S2] = "SUBINSN_S2", [DUPLEX_A] = "SUBINSN_A",
};

static bool share_encodings(const Definition *a, const Definition *b) {
    if ((a->row.match ^ b->row.match) & a->row.mask & b->row.mask) return false;
    if ((a->row.flags | b->row.flags) & ROW_HIDDEN) return false;
    return is_duplex_half(a) || is_duplex_half(b) ? same(a->unit, b->unit) : true;
}

// The decoder tells such rows apart by the extender or by the core.
static bool may_overlap(const Row *a, const Row *b) {
    return (a->flags & ROW_MUST_EXTEND && !(b->flags & ROW_EXTENDABLE) && a->mask == b->mask) || a->until < b->since;
}

void check_encodings(const Model *model) {
    for (size_t i = 0; i < model->definition_count; i++) {
        for (size_t j = 0; j < i; j++) {
            const Definition *a = &model->definitions[i], *b = &model->definitions[j];
            if (same(a->tag, b->tag))
                fail(a->place, "%s is already defined at %s:%d", a->tag, b->place.file, b->place.line);
            if (share_encodings(a, b) && !may_overlap(&a->row, &b->row) && !may_overlap(&b->row, &a->row))
                fail(a->place, "the encoding of %s overlaps that of %s at %s:%d", a->tag, b->tag, b->place.file,
                     b->place.line);
        }
    }
}

static void number_units(Model *model) {
    for (size_t i = 0; i < model->definition_count; i++) {
        Definition *definition = &model->definitions[i];
        size_t unit = 0;
        while (unit < model->unit_count && !same(model->units[unit], definition->unit)) unit++;
        if (unit == model->unit_count) *APPEND(model->units, model->unit_count) = definition->unit;
        definition->row.unit = (uint8_t)unit;
    }
}

static void write_opcodes(FILE *out, const Model *model) {
    fputs("#pragma once\n\ntypedef enum Opcode {\n", out);
    for (size_t i = 0; i < model->definition_count; i++) fprintf(out, "    OP_%s,\n", model->definitions[i].tag);
    fputs("    OPCODE_COUNT\n} Opcode;\n\ntypedef enum Unit {\n", out);
    for (size_t i = 0; i < model->unit_count; i++) fprintf(out, "    UNIT_%s,\n", model->units[i]);
    fputs("    UNIT_COUNT\n} Unit;\n", out);
}

static void write_row(FILE *out, const Definition *definition) {
    const Row *row = &definition->row;
    fprintf(out,
            "    [OP_%s] = {.mask = %#x, .match = %#x, .flags = %#lx, .action = %u, .unit = UNIT_%s, .slots = %#x, "
            ".since = %#x, .until = %#x, .operand_count = %u, .reg_count = %u, .reads = %#x, .writes = %#x, "
            ".news = %#x, .addressing = %#x, .guard = %u,",
            definition->tag, row->mask, row->match, row->flags, row->action, definition->unit, row->slots, row->since,
            row->until, row->operand_count, row->reg_count, row->reads, row->writes, row->news, row->addressing,
            row->guard);
    fputs(" .timing = TIMING_", out);
    for (const char *letter = definition->timing; *letter; letter++) fputc(toupper(*letter), out);
    fputc(',', out);
    for (unsigned i = 0; i < row->operand_count; i++) {
        const Operand *operand = &row->operands[i];
        fprintf(out, " .operands[%u] = {%#x, %u, %u, %u, %u, %d, %d},", i, operand->field, operand->kind,
                operand->index, operand->base, operand->shift, operand->pair, operand->extendable);
    }
    fputs("},\n", out);
}

// Offsets rather than pointers, which the dynamic linker would have to fix at every start.
static void write_names(FILE *out, const Model *model) {
    size_t offset = 0;
    fputs("static const char names[] =\n", out);
    for (size_t i = 0; i < model->definition_count; i++)
        fprintf(out, "    \"%s\\0\" \"%s\\0\"\n", model->definitions[i].tag, model->definitions[i].template);
    fputs(";\n\nstatic const uint32_t name_offsets[OPCODE_COUNT] = {\n", out);
    for (size_t i = 0; i < model->definition_count; i++) {
        fprintf(out, "    %zu,\n", offset);
        offset += strlen(model->definitions[i].tag) + strlen(model->definitions[i].template) + 2;
    }
    fputs("};\n\n", out);
}

static bool in_bucket(const Definition *definition, unsigned bucket) {
    const Row *row = &definition->row;
    if (row->flags & ROW_HIDDEN || is_duplex_half(definition) != (bucket >= WORD_BUCKETS)) return false;
    if (bucket < WORD_BUCKETS)
        return ((row->match >> WORD_BUCKET_SHIFT ^ bucket) & row->mask >> WORD_BUCKET_SHIFT) == 0;
    unsigned group = (bucket - WORD_BUCKETS) / HALF_BUCKETS, top = (bucket - WORD_BUCKETS) % HALF_BUCKETS;
    return same(definition->unit, duplex_units[group]) &&
           ((row->match >> HALF_BUCKET_SHIFT ^ top) & row->mask >> HALF_BUCKET_SHIFT) == 0;
}

static void write_buckets(FILE *out, const Model *model) {
    unsigned starts[BUCKET_COUNT + 1] = {0};
    fputs("static const Candidate candidates[] = {\n", out);
    for (unsigned bucket = 0; bucket < BUCKET_COUNT; bucket++) {
        starts[bucket + 1] = starts[bucket];
        for (size_t i = 0; i < model->definition_count; i++) {
            const Definition *definition = &model->definitions[i];
            if (!in_bucket(definition, bucket)) continue;
            fprintf(out, "    {%#x, %#x, OP_%s},\n", definition->row.mask, definition->row.match, definition->tag);
            starts[bucket + 1]++;
        }
    }
    fputs("};\n\nstatic const uint16_t bucket_starts[BUCKET_COUNT + 1] = {\n", out);
    for (unsigned bucket = 0; bucket <= BUCKET_COUNT; bucket++) fprintf(out, "    %u,\n", starts[bucket]);
    fputs("};\n", out);
}

static void write_listing(FILE *out, const Model *model) {
    for (size_t i = 0; i < model->definition_count; i++) {
        const Definition *definition = &model->definitions[i];
        const Row *row = &definition->row;
        fprintf(out, "%s\t%s:%d\t%s\t%s\tunit=%s slots=%#x since=%#x flags=%#lx timing=%s\n", definition->tag,
                definition->place.file, definition->place.line, definition->encoding, definition->syntax,
                definition->unit, row->slots, row->since, row->flags, definition->timing);
    }
}

void write_tables(Model *model, const char *folder) {
    number_units(model);

    FILE *out = create_file(folder, "opcodes.h");
    write_opcodes(out, model);
    close_file(out);

    out = create_file(folder, "rows.inc");
    fputs("const Row isa_rows[OPCODE_COUNT] = {\n", out);
    for (size_t i = 0; i < model->definition_count; i++) write_row(out, &model->definitions[i]);
    fputs("};\n\n", out);
    write_names(out, model);
    write_buckets(out, model);
    close_file(out);

    out = create_file(folder, "rows.txt");
    write_listing(out, model);
    close_file(out);
}
