#include "loader/symbols.h"

#include <libelf.h>
#include <stdlib.h>
#include <string.h>

typedef struct Symbols {
    size_t count;
    Symbol list[];
} Symbols;

static int order(uint64_t a, uint64_t b) { return (a > b) - (a < b); }

static int compare_symbols(const void *left, const void *right) {
    const Symbol *a = left, *b = right;
    return order(a->address, b->address)                             ?: order(a->size != 0, b->size != 0)
                                                                     ?: order(a->kind, b->kind)
                                                                     ?: order(a->global, b->global)
           ?: order(strspn(b->name, "_"), strspn(a->name, "_")) ?: strcmp(a->name, b->name);
}

static Elf_Scn *find_section(Elf *elf, unsigned type) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const Elf32_Shdr *header = elf32_getshdr(section);
        if (header && header->sh_type == type) return section;
    }
    return NULL;
}

static Symbols *read_symbols(const Image *image) {
    Elf_Scn *table = find_section(image->elf, SHT_SYMTAB) ?: find_section(image->elf, SHT_DYNSYM);
    const Elf_Data *data = elf_getdata(table, NULL);
    size_t count = data && data->d_type == ELF_T_SYM ? data->d_size / sizeof(Elf32_Sym) : 0;
    Symbols *symbols = calloc(1, sizeof *symbols + count * sizeof(Symbol));
    if (!symbols) return NULL;
    for (size_t i = 0; i < count; i++) {
        const Elf32_Sym *entry = (const Elf32_Sym *)data->d_buf + i;
        unsigned type = ELF32_ST_TYPE(entry->st_info);
        const char *name = elf_strptr(image->elf, elf32_getshdr(table)->sh_link, entry->st_name);
        if (type > STT_FUNC || entry->st_shndx == SHN_UNDEF || !name || !*name) continue;
        if (type == STT_NOTYPE && ELF32_ST_VISIBILITY(entry->st_other) == STV_HIDDEN) continue; // the linker's bounds
        symbols->list[symbols->count++] = (Symbol){
            .name = name,
            .address = entry->st_value + (entry->st_shndx == SHN_ABS ? 0 : image->bias),
            .size = entry->st_size,
            .section = entry->st_shndx,
            .kind = type == STT_FUNC     ? SYMBOL_FUNCTION
                    : type == STT_OBJECT ? SYMBOL_VARIABLE
                                         : SYMBOL_LABEL,
            .global = ELF32_ST_BIND(entry->st_info) != STB_LOCAL,
        };
    }
    qsort(symbols->list, symbols->count, sizeof(Symbol), compare_symbols);
    return symbols;
}

const Symbol *symbols_all(Image *image, size_t *count) {
    if (!image->symbols) image->symbols = read_symbols(image);
    *count = image->symbols ? image->symbols->count : 0;
    return image->symbols ? image->symbols->list : NULL;
}

static bool section_holds(const Image *image, unsigned index, uint32_t address) {
    const Elf32_Shdr *header = elf32_getshdr(elf_getscn(image->elf, index));
    return header && header->sh_flags & SHF_ALLOC && address - image->bias - header->sh_addr < header->sh_size;
}

const Symbol *symbol_at(Image *image, uint32_t address) {
    size_t low = 0, high;
    const Symbol *list = symbols_all(image, &high);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (list[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    // A function is a better answer than a label inside it.
    const Symbol *label = NULL;
    while (low-- > 0) {
        const Symbol *symbol = &list[low];
        if (symbol->size) return address - symbol->address < symbol->size ? symbol : label;
        if (!label && section_holds(image, symbol->section, address)) label = symbol;
        if (label && symbol->kind != SYMBOL_LABEL) break;
    }
    return label;
}

const Symbol *symbol_named(Image *image, const char *name) {
    size_t count;
    const Symbol *list = symbols_all(image, &count), *found = NULL;
    for (size_t i = 0; i < count; i++)
        if ((!found || list[i].global) && !strcmp(list[i].name, name)) found = &list[i];
    return found;
}

void symbols_release(Image *image) { free(image->symbols); }
