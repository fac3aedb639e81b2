#include "loader/symbols.h"

#include "loader/debug_link.h"
#include "loader/demangle.h"
#include "loader/sections.h"
#include "base/sorted_table.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct Symbols {
    size_t count;
    Symbol list[];
} Symbols;

static unsigned leading_underscores(const char *name) { return name[0] != '_' ? 0 : name[1] != '_' ? 1 : 2; }

static unsigned merit(const Symbol *symbol) {
    return (symbol->size != 0) << 5 | symbol->kind << 3 | symbol->global << 2 | (2 - leading_underscores(symbol->name));
}

// Any number of symbols may share one name of any length.
static int compare_symbols(const void *left, const void *right) {
    enum { COMPARED_BYTES = 1024 };
    const Symbol *a = left, *b = right;
    return compare_addresses(a, b) ?: (int)merit(a) - (int)merit(b) ?: strncmp(a->name, b->name, COMPARED_BYTES);
}

static Elf_Scn *find_section(Elf *elf, unsigned type) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const Elf32_Shdr *header = elf32_getshdr(section);
        if (header && header->sh_type == type) return section;
    }
    return NULL;
}

static bool section_holds(const Image *image, unsigned index, uint32_t address) {
    const Elf32_Shdr *header = elf32_getshdr(elf_getscn(image->elf, index));
    return header && header->sh_flags & SHF_ALLOC && address - image->bias - header->sh_addr < header->sh_size;
}

// Notes for each symbol the last, up to itself, that is more than a label, and the last without a size since then.
static void link_symbols(const Image *image, Symbols *symbols) {
    for (int i = 0, owner = -1, label = -1; i < (int)symbols->count; i++) {
        Symbol *symbol = &symbols->list[i];
        if (symbol->size) {
            owner = i, label = -1;
        } else if (section_holds(image, symbol->section, symbol->address)) {
            label = i;
            if (symbol->kind != SYMBOL_LABEL) owner = i;
        }
        symbol->owner = owner, symbol->label = label;
    }
}

// A file with more sections than st_shndx can number has a table of their full numbers.
static unsigned section_of(const Elf32_Sym *entry, size_t index, const Elf_Data *full_numbers) {
    if (entry->st_shndx < SHN_LORESERVE) return entry->st_shndx;
    bool listed = entry->st_shndx == SHN_XINDEX && full_numbers && index < full_numbers->d_size / sizeof(Elf32_Word);
    return listed ? ((const Elf32_Word *)full_numbers->d_buf)[index] : SHN_UNDEF;
}

// NULL if there is no memory.
static Symbols *read_symbols(Image *image) {
    Elf *elf = find_section(image->elf, SHT_SYMTAB) ? image->elf : image_debug_file(image)->elf;
    Elf_Scn *table = find_section(elf, SHT_SYMTAB) ?: find_section(elf = image->elf, SHT_DYNSYM);
    const Elf_Data *data = section_data(image, table);
    const Elf_Data *full_numbers = section_data(image, find_section(elf, SHT_SYMTAB_SHNDX));
    size_t count = data && data->d_type == ELF_T_SYM ? data->d_size / sizeof(Elf32_Sym) : 0;
    Symbols *symbols = calloc(1, sizeof *symbols + count * sizeof(Symbol));
    if (!symbols) return NULL;
    for (size_t i = 0; i < count; i++) {
        const Elf32_Sym *entry = (const Elf32_Sym *)data->d_buf + i;
        unsigned type = ELF32_ST_TYPE(entry->st_info);
        errno = 0;
        const char *name = elf_strptr(elf, elf32_getshdr(table)->sh_link, entry->st_name);
        if (!name) image_note_error(image);
        if (type > STT_FUNC || entry->st_shndx == SHN_UNDEF || !name || !*name) continue;
        if (type == STT_NOTYPE && ELF32_ST_VISIBILITY(entry->st_other) == STV_HIDDEN) continue; // the linker's bounds
        symbols->list[symbols->count++] = (Symbol){
            .name = name,
            .address = entry->st_value + (entry->st_shndx == SHN_ABS ? 0 : image->bias),
            .size = entry->st_size,
            .section = section_of(entry, i, full_numbers),
            .kind = type == STT_FUNC     ? SYMBOL_FUNCTION
                    : type == STT_OBJECT ? SYMBOL_VARIABLE
                                         : SYMBOL_LABEL,
            .global = ELF32_ST_BIND(entry->st_info) != STB_LOCAL,
        };
    }
    qsort(symbols->list, symbols->count, sizeof(Symbol), compare_symbols);
    link_symbols(image, symbols);
    return symbols;
}

const Symbol *symbols_all(Image *image, size_t *count) {
    if (!image->symbols && image->omission != OMISSION_MEMORY && !(image->symbols = read_symbols(image)))
        image->omission = OMISSION_MEMORY;
    *count = image->symbols ? image->symbols->count : 0;
    return image->symbols ? image->symbols->list : NULL;
}

const Symbol *symbol_at(Image *image, uint32_t address) {
    size_t count;
    const Symbol *list = symbols_all(image, &count), *last = last_at_or_before(list, count, sizeof *list, address);
    if (!last) return NULL;
    // A function is a better answer than a label inside it.
    if (last->owner >= 0 && address - list[last->owner].address < list[last->owner].size) return &list[last->owner];
    return last->label >= 0 && section_holds(image, list[last->label].section, address) ? &list[last->label] : NULL;
}

const Symbol *symbol_named(Image *image, const char *name) {
    size_t count;
    const Symbol *list = symbols_all(image, &count), *found = NULL;
    for (size_t i = 0; i < count; i++)
        if ((!found || list[i].global) && !strcmp(list[i].name, name)) found = &list[i];
    return found;
}

const Symbol *symbol_meant(Image *image, const char *typed, const Symbol **rival) {
    *rival = NULL;
    const Symbol *found = symbol_named(image, typed);
    if (found) return found;
    size_t count;
    const Symbol *list = symbols_all(image, &count);
    NameMatch best = MATCH_PART;
    for (size_t i = 0; i < count; i++) {
        NameMatch match = name_match(list[i].name, typed);
        if (match < best) continue;
        if (match > best) found = *rival = NULL;
        best = match;
        if (found && found->address != list[i].address)
            *rival = &list[i];
        else
            found = &list[i];
    }
    return found;
}

const char *symbol_readable_name(const Symbol *symbol) {
    Demangled buffer;
    if (!symbol->demangled && demangle(symbol->name, &buffer) == buffer.text)
        ((Symbol *)symbol)->demangled = strdup(buffer.text);
    return symbol->demangled ?: symbol->name;
}

void symbols_release(Image *image) {
    for (size_t i = 0; image->symbols && i < image->symbols->count; i++) free(image->symbols->list[i].demangled);
    free(image->symbols);
}
