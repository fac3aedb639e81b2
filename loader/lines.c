#include "loader/lines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>
#include <string.h>

typedef struct Lines {
    Dwarf *dwarf;
    bool indexed;
    SourceLine *rows;
    size_t count;
} Lines;

// libdw reads past the end of a string section whose last byte is not zero.
static bool strings_are_terminated(Elf *elf) {
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const Elf32_Shdr *header = elf32_getshdr(section);
        const char *name = header ? elf_strptr(elf, names, header->sh_name) : NULL;
        const Elf_Data *data = name && strstr(name, "debug") && strstr(name, "_str") && !strstr(name, "_offsets")
                                   ? elf_getdata(section, NULL)
                                   : NULL;
        if (data && data->d_buf && data->d_size && ((const char *)data->d_buf)[data->d_size - 1]) return false;
    }
    return true;
}

Dwarf *image_dwarf(Image *image) {
    if (!image->lines && (image->lines = calloc(1, sizeof(Lines)))) {
        Dwarf *dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL); // which also inflates compressed sections
        if (strings_are_terminated(image->elf))
            image->lines->dwarf = dwarf;
        else
            dwarf_end(dwarf);
    }
    return image->lines ? image->lines->dwarf : NULL;
}

static SourceLine read_row(const Image *image, Dwarf_Line *line, const char *directory) {
    Dwarf_Addr address = 0;
    int number = 0;
    bool ends_sequence = false;
    SourceLine row = {.file = dwarf_linesrc(line, NULL, NULL), .directory = directory};
    dwarf_lineaddr(line, &address);
    dwarf_lineno(line, &number);
    dwarf_lineendsequence(line, &ends_sequence);
    dwarf_linebeginstatement(line, &row.starts_statement);
    dwarf_lineprologueend(line, &row.ends_prologue);
    row.address = address + image->bias;
    row.number = ends_sequence || !row.file ? 0 : number;
    return row;
}

// Finds the unit's range that holds the address. Rows come in order, so the last one found usually does.
static bool unit_holds(Dwarf_Die *unit, Dwarf_Addr address, Dwarf_Addr range[2]) {
    Dwarf_Addr base;
    for (ptrdiff_t offset = 0; address < range[0] || address >= range[1];)
        if ((offset = dwarf_ranges(unit, offset, &base, &range[0], &range[1])) <= 0) return false;
    return true;
}

static void add_unit(const Image *image, Lines *lines, Dwarf_Die *unit) {
    Dwarf_Lines *table;
    size_t count;
    if (dwarf_getsrclines(unit, &table, &count) != 0 || count == 0) return;
    SourceLine *rows = reallocarray(lines->rows, lines->count + count, sizeof *rows);
    if (!rows) return;
    lines->rows = rows;
    Dwarf_Attribute attribute;
    const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    size_t first = lines->count;
    Dwarf_Addr range[2] = {0};
    for (size_t i = 0; i < count; i++) {
        SourceLine row = read_row(image, dwarf_onesrcline(table, i), directory);
        // Functions that the linker dropped keep their rows, at addresses counted from 0.
        if (row.number && !(image_contains(image, row.address) && unit_holds(unit, row.address - image->bias, range)))
            continue;
        // Of several rows at one address, the last describes the code.
        if (lines->count > first && rows[lines->count - 1].address == row.address) {
            const SourceLine *replaced = &rows[--lines->count];
            row.ends_prologue |= replaced->number && replaced->ends_prologue;
        }
        rows[lines->count++] = row;
    }
}

// Where one unit ends and the next begins, the end comes first.
static int compare_rows(const void *left, const void *right) {
    const SourceLine *a = left, *b = right;
    if (a->address != b->address) return a->address < b->address ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

const SourceLine *lines_all(Image *image, size_t *count) {
    *count = 0;
    if (!image_dwarf(image)) return NULL;
    Lines *lines = image->lines;
    if (!lines->indexed) {
        // clang writes no .debug_aranges, so libdw cannot find the unit for an address by itself.
        Dwarf_Die die;
        for (Dwarf_CU *unit = NULL; dwarf_get_units(lines->dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
            add_unit(image, lines, &die);
        if (lines->count) qsort(lines->rows, lines->count, sizeof *lines->rows, compare_rows);
        lines->indexed = true;
    }
    *count = lines->count;
    return lines->rows;
}

static const SourceLine *row_at(Image *image, uint32_t address) {
    size_t low = 0, high;
    const SourceLine *rows = lines_all(image, &high);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (rows[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? &rows[low - 1] : NULL;
}

const SourceLine *line_at(Image *image, uint32_t address) {
    const SourceLine *row = row_at(image, address);
    return row && row->number ? row : NULL;
}

const SourceLine *line_before(Image *image, uint32_t address, uint32_t lowest) {
    const SourceLine *row = row_at(image, address);
    while (row && !row->number && row > image->lines->rows) row--;
    return row && row->number && row->address >= lowest ? row : NULL;
}

void lines_release(Image *image) {
    if (!image->lines) return;
    dwarf_end(image->lines->dwarf);
    free(image->lines->rows);
    free(image->lines);
}
