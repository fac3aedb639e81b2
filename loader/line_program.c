#include "loader/line_program.h"

#include "loader/debug_link.h"
#include "loader/reader.h"
#include "loader/sections.h"
#include "base/array.h"

#include <dwarf.h>
#include <errno.h>
#include <string.h>

typedef struct Program {
    Reader code, operand_counts;
    uint32_t address_step, line_range, opcode_base;
    int line_base;
    bool starts_statement;
} Program;

typedef struct State {
    SourceLine row;
    uint32_t file;
    bool ends_sequence;
} State;

typedef struct Walk {
    SequenceVisitor *visit;
    void *context;
    SourceLine *rows;
    size_t room;
} Walk;

// The tables of files are left to libdw.
static Program read_header(Reader section, uint32_t offset) {
    take_block(&section, offset);
    Program program = {.code = take_block(&section, take(&section, 4))};
    uint32_t version = take(&program.code, 2);
    if (version >= 5) take(&program.code, 2); // the sizes of an address and a segment
    Reader header = take_block(&program.code, take(&program.code, 4));
    program.address_step = take(&header, 1);
    if (version >= 4) take(&header, 1); // operations in an instruction
    program.starts_statement = take(&header, 1);
    program.line_base = (int)(take(&header, 1) ^ 0x80) - 0x80;
    program.line_range = take(&header, 1) ?: 1;
    program.opcode_base = take(&header, 1) ?: 1;
    program.operand_counts = header;
    return program;
}

static void skip_operands(Program *program, uint32_t opcode) {
    Reader counts = program->operand_counts;
    take_block(&counts, opcode - 1);
    for (uint32_t left = take(&counts, 1); left; left--) take_leb(&program->code, false);
}

// Runs one instruction. True if it makes a row.
static bool step(Program *program, State *state) {
    Reader *code = &program->code;
    SourceLine *row = &state->row;
    uint32_t opcode = take(code, 1);
    if (opcode >= program->opcode_base) {
        opcode -= program->opcode_base;
        row->address += opcode / program->line_range * program->address_step;
        row->number += program->line_base + opcode % program->line_range;
        return true;
    }
    switch (opcode) {
    case 0: {
        Reader extended = take_block(code, take_leb(code, false));
        opcode = take(&extended, 1);
        if (opcode == DW_LNE_set_address) row->address = take(&extended, 4);
        return state->ends_sequence = opcode == DW_LNE_end_sequence;
    }
    case DW_LNS_copy: return true;
    case DW_LNS_advance_pc: row->address += take_leb(code, false) * program->address_step; break;
    case DW_LNS_advance_line: row->number += take_leb(code, true); break;
    case DW_LNS_set_file: state->file = take_leb(code, false); break;
    case DW_LNS_negate_stmt: row->starts_statement = !row->starts_statement; break;
    case DW_LNS_const_add_pc:
        row->address += (UINT8_MAX - program->opcode_base) / program->line_range * program->address_step;
        break;
    case DW_LNS_fixed_advance_pc: row->address += take(code, 2); break;
    case DW_LNS_set_prologue_end: row->ends_prologue = true; break;
    default: skip_operands(program, opcode);
    }
    return false;
}

// False if there is no memory.
static bool run_program(Walk *walk, Program program, Dwarf_Die *unit) {
    Dwarf_Files *files;
    Dwarf_Attribute attribute;
    errno = 0;
    if (dwarf_getsrcfiles(unit, &files, NULL) != 0) return errno != ENOMEM;
    const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    const State start = {{.number = 1, .directory = directory, .starts_statement = program.starts_statement},
                         .file = 1};
    State state = start;
    for (size_t count = 0; program.code.next < program.code.end;) {
        if (!step(&program, &state)) continue;
        if (!ARRAY_RESERVE(walk->rows, count + 1, &walk->room)) return false;
        SourceLine *row = &walk->rows[count++];
        *row = state.row;
        row->file = dwarf_filesrc(files, state.file, NULL, NULL);
        if (!row->file || state.ends_sequence) row->number = 0;
        state.row.ends_prologue = false;
        if (!state.ends_sequence) continue;
        if (!walk->visit(walk->context, &(Sequence){dwarf_dieoffset(unit), walk->rows, count})) return false;
        state = start;
        count = 0;
    }
    return true;
}

static Reader line_section(Image *image) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        const char *name = section_name(image, section);
        if (strcmp(name, ".debug_line") != 0 && strcmp(name, ".zdebug_line") != 0) continue;
        const Elf_Data *data = section_data(image, section);
        if (data) return (Reader){data->d_buf, (const uint8_t *)data->d_buf + data->d_size};
    }
    return (Reader){0};
}

// Units that hold only types share the table of another. If damaged ones do too, the allowance runs out.
static void walk_units(Image *image, Dwarf *dwarf, size_t bytes, void *walk) {
    Reader section = line_section(image_debug_file(image));
    ptrdiff_t allowance = section.next ? (ptrdiff_t)bytes : 0;
    Dwarf_Die die;
    errno = 0;
    for (Dwarf_CU *unit = NULL; allowance > 0 && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL);) {
        Dwarf_Attribute attribute;
        Dwarf_Word offset;
        if (dwarf_tag(&die) == DW_TAG_type_unit ||
            dwarf_formudata(dwarf_attr(&die, DW_AT_stmt_list, &attribute), &offset))
            continue;
        Program program = read_header(section, offset);
        allowance -= program.code.end - program.operand_counts.next;
        if (run_program(walk, program, &die)) continue;
        image->omission = OMISSION_MEMORY;
        return;
    }
    image_note_error(image); // which would look like the end of the units
}

void visit_sequences(Image *image, SequenceVisitor *visit, void *context) {
    Walk walk = {.visit = visit, .context = context};
    image_read_dwarf(image, walk_units, &walk);
    free(walk.rows);
}
