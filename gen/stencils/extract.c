// Usage: extract OBJECT FOLDER. Lifts the stencils out of an x86-64 object that has a section for each function.
#include "gen/text.h"
#include "exec/jit/stencil.h"

#include <ctype.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_HOLES = 64, OPCODE_JUMP = 0xe9, OPCODE_ESCAPE = 0x0f, OPCODE_CONDITIONAL_JUMP = 0x80 };

typedef struct Extractor {
    Elf *elf;
    size_t section_names;
    FILE *code, *holes, *tables, *specials;
    unsigned code_size, hole_count;
} Extractor;

static bool read_hole(const Extractor *extractor, const GElf_Shdr *relocations, const GElf_Rela *relocation,
                      Hole *hole) {
#define LIST_NAME(name) "hole_" #name,
    static const char *const names[HOLE_COUNT] = {FOR_EACH_HOLE(LIST_NAME)};
    Elf_Scn *symbols = elf_getscn(extractor->elf, relocations->sh_link);
    GElf_Shdr header;
    GElf_Sym symbol;
    gelf_getshdr(symbols, &header);
    gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol);
    const char *name = elf_strptr(extractor->elf, header.sh_link, symbol.st_name);
    *hole = (Hole){.offset = (uint16_t)relocation->r_offset, .addend = (int32_t)relocation->r_addend};
    while (hole->kind < HOLE_COUNT && !same(name, names[hole->kind])) hole->kind++;
    switch (GELF_R_TYPE(relocation->r_info)) {
    case R_X86_64_32:
    case R_X86_64_32S: hole->form = HOLE_ABSOLUTE_32; break;
    case R_X86_64_64: hole->form = HOLE_ABSOLUTE_64; break;
    case R_X86_64_PC32:
    case R_X86_64_PLT32: hole->form = HOLE_RELATIVE_32; break;
    default: return false;
    }
    return hole->kind < HOLE_COUNT;
}

static int by_offset(const void *a, const void *b) { return ((const Hole *)a)->offset - ((const Hole *)b)->offset; }

// A conditional jump counts only in straight-line code, where nothing else can lead to the jump after it.
static unsigned count_final_jumps(const uint8_t *code, size_t size, const Hole *holes, size_t count) {
    if (count == 0 || holes[count - 1].offset != size - 4 || code[size - JUMP_BYTES] != OPCODE_JUMP) return 0;
    if (count == 1 || holes[count - 2].offset != size - JUMP_BYTES - 4) return 1;
    size_t jump = size - JUMP_BYTES;
    const uint8_t *last = code + jump - CONDITIONAL_JUMP_BYTES;
    if (holes[count - 2].kind < HOLE_next || last[0] != OPCODE_ESCAPE || (last[1] & 0xf0) != OPCODE_CONDITIONAL_JUMP)
        return 1;
    for (size_t end = 2; end < jump; end++) { // any bytes that could be a short or near jump to there
        int32_t distance = (int32_t)(jump - end);
        if (((code[end - 2] & 0xf0) == 0x70 || code[end - 2] == 0xeb) && code[end - 1] == distance) return 1;
        if (end >= 4 && memcmp(code + end - 4, &distance, 4) == 0) return 1;
    }
    return 2;
}

static void extract(Extractor *extractor, Elf_Scn *section, const GElf_Shdr *relocations) {
    Elf_Scn *text_section = elf_getscn(extractor->elf, relocations->sh_info);
    GElf_Shdr header;
    gelf_getshdr(text_section, &header);
    const char *name = elf_strptr(extractor->elf, extractor->section_names, header.sh_name);
    size_t count = relocations->sh_size / relocations->sh_entsize;
    if (!starts_with(name, ".text.stencil_") || count > MAX_HOLES) return;

    Hole holes[MAX_HOLES];
    for (size_t i = 0; i < count; i++) {
        GElf_Rela relocation;
        gelf_getrela(elf_getdata(section, NULL), (int)i, &relocation);
        if (!read_hole(extractor, relocations, &relocation, &holes[i])) return;
    }
    qsort(holes, count, sizeof *holes, by_offset);

    const uint8_t *code = elf_getdata(text_section, NULL)->d_buf;
    const char *stencil = text("{%u, %u, %zu, %zu, %u}", extractor->code_size, extractor->hole_count, header.sh_size,
                               count, count_final_jumps(code, header.sh_size, holes, count));
    const char *index = strrchr(name, '_') + 1, *variant = strchr(name, '_') + 1;
    if (isdigit((unsigned char)*index))
        fprintf(extractor->tables, "    [%s].%.*s = %s,\n", index, (int)(index - variant - 1), variant, stencil);
    else
        fprintf(extractor->specials, "static const Stencil stencil_%s = %s;\n", variant, stencil);
    for (size_t i = 0; i < header.sh_size; i++) fprintf(extractor->code, "%u,", code[i]);
    fputc('\n', extractor->code);
    for (const Hole *hole = holes; hole < holes + count; hole++)
        fprintf(extractor->holes, "{%u, %u, %u, %d},\n", hole->offset, hole->kind, hole->form, hole->addend);
    extractor->code_size += header.sh_size;
    extractor->hole_count += count;
}

int main(int argc, char **argv) {
    if (argc != 3) fail((Place){"extract", 0}, "usage: extract OBJECT FOLDER");
    elf_version(EV_CURRENT);
    Extractor extractor = {
        .elf = elf_begin(open(argv[1], O_RDONLY), ELF_C_READ, NULL),
        .code = create_file(argv[2], "stencil_code.inc"),
        .holes = create_file(argv[2], "stencil_holes.inc"),
        .tables = create_file(argv[2], "stencil_actions.inc"),
        .specials = create_file(argv[2], "stencil_specials.inc"),
    };
    if (!extractor.elf || elf_getshdrstrndx(extractor.elf, &extractor.section_names) != 0)
        fail((Place){argv[1], 0}, "%s", elf_errmsg(-1));
    for (Elf_Scn *section = NULL; (section = elf_nextscn(extractor.elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA) extract(&extractor, section, &header);
    }
    close_file(extractor.code);
    close_file(extractor.holes);
    close_file(extractor.tables);
    close_file(extractor.specials);
    return EXIT_SUCCESS;
}
