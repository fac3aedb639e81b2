// Usage: lower FOLDER SCALAR.bc HVX.bc..., with the last in the order of vector_variant. Writes templates.inc and
// vector_templates.inc, and not_lowered.txt with the instructions that have no template.
#include "gen/lower/lanes.h"

#include "gen/actions.h"
#include "gen/text.h"
#include "decode/isa.h"

#include <inttypes.h>
#include <llvm-c/BitReader.h>
#include <stdlib.h>

// A compiler that shapes its IR in some new way must not quietly leave instructions to slow calls.
enum { MAX_NOT_LOWERED = 120 };

static const Place here = {__FILE__, 1};

static uint64_t flags_shown_by(const Lowering *lowering) {
    uint64_t flags = 0;
    for (const TemplateStep *step = lowering->steps; step < lowering->steps + lowering->count; step++) {
        if (step->op == IR_LOAD) flags |= ROW_LOAD | ROW_FAULTS;
        if (step->op == IR_STORE) flags |= ROW_STORE | ROW_FAULTS;
        if (step->op == IR_JUMP) flags |= ROW_BRANCH;
        if (step->op == IR_JUMP && lowering->steps[step->a - 1].op != IR_CONSTANT) flags |= ROW_CONDITIONAL;
        if (step->op == IR_SET && step->aux == TEMPLATE_USR) flags |= ROW_FLAGS;
        if (step->op >= IR_FLOAT_ADD && step->op <= IR_TRUTH) flags |= ROW_FLOAT | ROW_FLAGS;
    }
    for (unsigned i = 1; lowering->vectors && i < lowering->vectors->count; i++)
        if (lowering->vectors->steps[i].op == V_STORE) flags |= ROW_STORE | ROW_FAULTS;
    if (lowering->vectors && lowering->vectors->template.address && !(flags & ROW_STORE))
        flags |= ROW_LOAD | ROW_FAULTS;
    return flags;
}

// The generator reads flags off a definition's text. Here they meet what its code does.
static void check_flags(const Lowering *lowering, const Row *row) {
    const char *tag = isa_tag((Opcode)(row - isa_rows));
    uint64_t shown = flags_shown_by(lowering), exact = ROW_LOAD | ROW_STORE | ROW_BRANCH | ROW_FLOAT;
    if (!(row->flags & ROW_GUARDED)) exact |= ROW_CONDITIONAL;
    uint64_t wrong = (shown & ~row->flags) | (row->flags & exact & ~shown);
    if (wrong) fail(here, "%s: its flags and its body differ in %#" PRIx64, tag, wrong);
    for (const TemplateStep *step = lowering->steps; step < lowering->steps + lowering->count; step++)
        if (step->op == IR_GET && step->aux != TEMPLATE_USR && !((row->reads | row->writes) >> step->aux & 1))
            fail(here, "%s reads operand %u, which its row does not have", tag, step->aux);
}

static LLVMModuleRef read_module(const char *path) {
    LLVMMemoryBufferRef buffer;
    LLVMModuleRef module;
    char *problem = "not bitcode of this LLVM";
    if (LLVMCreateMemoryBufferWithContentsOfFile(path, &buffer, &problem) ||
        LLVMParseBitcodeInContext2(LLVMContextCreate(), buffer, &module))
        fail((Place){path, 1}, "%s", problem);
    return module;
}

static void check_rows(const Lowering *lowering, bool is_lowered, unsigned action, FILE *misses) {
    for (const Row *row = isa_rows; row < isa_rows + OPCODE_COUNT; row++) {
        if (row->action != action) continue;
        const char *tag = isa_tag((Opcode)(row - isa_rows));
        if (!is_lowered && row->flags & ROW_BRANCH) fail(here, "%s is a branch, and cannot be lowered", tag);
        if (is_lowered)
            check_flags(lowering, row);
        else
            fprintf(misses, "%s\n", tag);
    }
}

typedef struct Output {
    FILE *scalars, *vectors, *misses;
    unsigned scalar_steps, vector_steps, miss_count;
    Constants constants;
    Tables tables;
} Output;

// `vectors` is NULL for a scalar action.
static Template lower_action(Output *output, LLVMModuleRef module, unsigned action, VectorLowering *vectors) {
    Lowering lowering = {.function = LLVMGetNamedFunction(module, text("body_%u", action)),
                         .constants = &output->constants,
                         .vectors = vectors};
    if (!lowering.function) return (Template){0};
    bool is_lowered = lower_function(&lowering);
    check_rows(&lowering, is_lowered, action, output->misses);
    output->miss_count += !is_lowered;
    Template template = {output->scalar_steps, is_lowered ? (uint8_t)lowering.count : 0, is_lowered};
    for (const TemplateStep *step = lowering.steps; step < lowering.steps + template.count;
         step++, output->scalar_steps++)
        fprintf(output->scalars, "    {%u, %u, %u, %u, %u, %u},\n", step->op, step->wide, step->aux, step->a, step->b,
                step->c);
    return template;
}

static VectorTemplate lower_vector_action(Output *output, LLVMModuleRef module, unsigned action, unsigned width) {
    static VectorLowering vectors;
    vectors.width = width, vectors.count = 1, vectors.value_count = 0;
    vectors.tables = &output->tables;
    vectors.template = (VectorTemplate){.first = output->vector_steps};
    for (const Row *row = isa_rows; row < isa_rows + OPCODE_COUNT; row++)
        vectors.template.is_lanewise |= row->action == SCALAR_ACTION_COUNT + action && row->flags & ROW_LANEWISE;
    vectors.template.scalar = lower_action(output, module, SCALAR_ACTION_COUNT + action, &vectors);
    if (!vectors.template.scalar.is_lowered) return (VectorTemplate){0};
    for (const VectorStep *step = vectors.steps + 1; step < vectors.steps + vectors.count;
         step++, output->vector_steps++)
        fprintf(output->vectors, "    {%u, %u, %u, %u, %u},\n", step->op, step->aux, step->a, step->b, step->c);
    return vectors.template;
}

static void finish_scalars(const Output *output, const Template *templates) {
    FILE *out = output->scalars;
    fputs("};\n\nstatic const uint64_t template_constants[] = {\n", out);
    for (unsigned i = 0; i < output->constants.count; i++)
        fprintf(out, "    %#" PRIx64 ",\n", output->constants.values[i]);
    fputs("};\n\nstatic const Template templates[] = {\n", out);
    for (const Template *template = templates; template < templates + SCALAR_ACTION_COUNT; template++)
        fprintf(out, "    {%u, %u, %u},\n", template->first, template->count, template->is_lowered);
    fputs("};\n", out);
    close_file(out);
}

static void finish_vector_templates(const Output *output, const VectorTemplate *templates) {
    FILE *out = output->vectors;
    fputs("};\n\nstatic const uint8_t vector_tables[][MAX_PART_BYTES] = {\n", out);
    for (unsigned i = 0; i < output->tables.count; i++)
        for (unsigned byte = 0; byte < MAX_PART_BYTES; byte++)
            fprintf(out, "%s%u%s", byte ? "," : "    {", output->tables.bytes[i][byte],
                    byte + 1 < MAX_PART_BYTES ? "" : "},\n");
    fputs("};\n\nstatic const VectorTemplate vector_templates[] = {\n", out);
    for (const VectorTemplate *one = templates; one < templates + (size_t)VECTOR_VARIANTS * HVX_ACTION_COUNT; one++)
        fprintf(out, "    {{%u, %u, %u}, %u, %u, %u, %u, %u, %u, %u},\n", one->scalar.first, one->scalar.count,
                one->scalar.is_lowered, one->first, one->count, one->address, one->is_rounded, one->control,
                one->control_bits, one->is_lanewise);
    fputs("};\n", out);
    close_file(out);
}

int main(int argc, char **argv) {
    static Output output;
    static Template templates[SCALAR_ACTION_COUNT];
    static VectorTemplate vector_templates[VECTOR_VARIANTS * HVX_ACTION_COUNT];
    if (argc != 3 + VECTOR_VARIANTS) fail(here, "usage: lower FOLDER SCALAR.bc HVX.bc...");
    output.scalars = create_file(argv[1], "templates.inc");
    output.vectors = create_file(argv[1], "vector_templates.inc");
    output.misses = create_file(argv[1], "not_lowered.txt");
    fputs("static const TemplateStep template_steps[] = {\n", output.scalars);
    fputs("static const VectorStep vector_steps[] = {\n", output.vectors);
    LLVMModuleRef module = read_module(argv[2]);
    for (unsigned action = 0; action < SCALAR_ACTION_COUNT; action++)
        templates[action] = lower_action(&output, module, action, NULL);
    for (unsigned variant = 0; variant < VECTOR_VARIANTS; variant++) {
        unsigned width = variant < vector_variant(MAX_PART_BYTES, 0) ? MAX_PART_BYTES / 2 : MAX_PART_BYTES;
        module = read_module(argv[3 + variant]);
        for (unsigned action = 0; action < HVX_ACTION_COUNT; action++)
            vector_templates[variant * HVX_ACTION_COUNT + action] = lower_vector_action(&output, module, action, width);
    }
    finish_scalars(&output, templates);
    finish_vector_templates(&output, vector_templates);
    close_file(output.misses);
    if (output.miss_count > MAX_NOT_LOWERED)
        fail(here, "%u functions were not lowered: see %s/not_lowered.txt", output.miss_count, argv[1]);
    return EXIT_SUCCESS;
}
