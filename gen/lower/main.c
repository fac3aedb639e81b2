// Usage: lower BODIES.bc FOLDER. Writes templates.inc, and not_lowered.txt with the instructions that have no template.
#include "gen/lower/lower.h"

#include "gen/actions.h"
#include "gen/text.h"
#include "decode/isa.h"

#include <inttypes.h>
#include <llvm-c/BitReader.h>
#include <stdlib.h>

// A compiler that shapes its IR in some new way must not quietly leave instructions to slow calls.
enum { MAX_NOT_LOWERED = 40 };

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

int main(int argc, char **argv) {
    static Constants constants;
    static Template templates[SCALAR_ACTION_COUNT];
    if (argc != 3) fail(here, "usage: lower BODIES.bc FOLDER");
    LLVMModuleRef module = read_module(argv[1]);
    FILE *out = create_file(argv[2], "templates.inc"), *misses = create_file(argv[2], "not_lowered.txt");
    unsigned step_count = 0, miss_count = 0;
    fputs("static const TemplateStep template_steps[] = {\n", out);
    for (unsigned action = 0; action < SCALAR_ACTION_COUNT; action++) {
        Lowering lowering = {.function = LLVMGetNamedFunction(module, text("body_%u", action)),
                             .constants = &constants};
        if (!lowering.function) continue;
        bool is_lowered = lower_function(&lowering);
        check_rows(&lowering, is_lowered, action, misses);
        miss_count += !is_lowered;
        templates[action] = (Template){step_count, is_lowered ? (uint8_t)lowering.count : 0, is_lowered};
        for (const TemplateStep *step = lowering.steps; step < lowering.steps + templates[action].count;
             step++, step_count++)
            fprintf(out, "    {%u, %u, %u, %u, %u, %u},\n", step->op, step->wide, step->aux, step->a, step->b, step->c);
    }
    fputs("};\n\nstatic const uint64_t template_constants[] = {\n", out);
    for (unsigned i = 0; i < constants.count; i++) fprintf(out, "    %#" PRIx64 ",\n", constants.values[i]);
    fputs("};\n\nstatic const Template templates[] = {\n", out);
    for (const Template *template = templates; template < templates + SCALAR_ACTION_COUNT; template++)
        fprintf(out, "    {%u, %u, %u},\n", template->first, template->count, template->is_lowered);
    fputs("};\n", out);
    close_file(out);
    close_file(misses);
    if (miss_count > MAX_NOT_LOWERED)
        fail(here, "%u functions were not lowered: see %s/not_lowered.txt", miss_count, argv[2]);
    return EXIT_SUCCESS;
}
