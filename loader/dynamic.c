#include "loader/dynamic.h"

#include "loader/symbols.h"

#include <elf.h>

enum { R_HEX_NONE = 0, R_HEX_32 = 6, R_HEX_32_PCREL = 31, R_HEX_GLOB_DAT = 33, R_HEX_JMP_SLOT, R_HEX_RELATIVE };
enum { R_HEX_DTPMOD_32 = 44, R_HEX_DTPREL_32 = 47, R_HEX_TPREL_32 = 63 };
enum { TAG_RELR_SIZE = 35, TAG_RELR, TAG_COUNT, TAG_ANDROID_REL = 0x6000000f, TAG_ANDROID_RELA = 0x60000011 };
enum { MAX_ENTRIES = 1024 };

typedef struct Dynamic {
    uint32_t value[TAG_COUNT]; // by tag; addresses lack the bias
    bool is_program, has_other_format;
} Dynamic;

static Dynamic read_dynamic(const Image *image) {
    Elf32_Dyn entries[MAX_ENTRIES];
    Segment part = image->dynamic;
    if (part.file_size > sizeof entries) part.file_size = sizeof entries;
    Failure ignored; // opening has checked the size
    Dynamic dynamic = {.is_program = !part.file_size};
    size_t count = image_read_segment(image, &part, entries, &ignored) ? part.file_size / sizeof *entries : 0;
    for (const Elf32_Dyn *entry = entries; entry < entries + count && entry->d_tag != DT_NULL; entry++) {
        uint32_t tag = entry->d_tag;
        if (tag < TAG_COUNT) dynamic.value[tag] = entry->d_un.d_val;
        dynamic.is_program |= tag == DT_DEBUG || (tag == DT_FLAGS_1 && entry->d_un.d_val & DF_1_PIE);
        dynamic.has_other_format |= tag == DT_REL || tag == TAG_ANDROID_REL || tag == TAG_ANDROID_RELA;
    }
    return dynamic;
}

bool image_is_shared_object(Image *image) {
    if (!image->relocatable || image->interpreter || read_dynamic(image).is_program) return false;
    return image->entry == image->bias || !symbol_named(image, "_dl_debug_state"); // every dynamic loader has it
}

bool image_check_is_program(Image *image, Failure *failure) {
    return !image_is_shared_object(image) || fail(failure, FAILURE_NOT_LOADABLE,
                                                  "%s: a shared object, not a program: link a program with it, or load "
                                                  "it into a Linux machine of libhexsim and call its functions",
                                                  image->path);
}

Initializers image_initializers(const Image *image) {
    Dynamic dynamic = read_dynamic(image);
    return (Initializers){dynamic.value[DT_INIT] ? dynamic.value[DT_INIT] + image->bias : 0,
                          dynamic.value[DT_INIT_ARRAY] + image->bias, dynamic.value[DT_INIT_ARRAYSZ] / 4};
}

typedef struct Linker {
    const Image *image;
    Dynamic dynamic;
    Memory *memory;
    Failure *failure;
} Linker;

#define REFUSE(linker, format, ...) \
    fail((linker)->failure, FAILURE_NOT_LOADABLE, "%s: " format, (linker)->image->path, ##__VA_ARGS__)

// Tables must lie in the bytes that the file holds, which also bounds the work.
static bool read_table(const Linker *linker, uint32_t address, void *to, uint32_t size) {
    const Image *image = linker->image;
    for (const Segment *segment = image->segments; segment < image->segments + image->segment_count; segment++) {
        uint32_t offset = address + image->bias - segment->address;
        if ((uint64_t)offset + size > segment->file_size) continue;
        Segment part = {.file_offset = segment->file_offset + offset, .file_size = size};
        return image_read_segment(image, &part, to, linker->failure);
    }
    return REFUSE(linker, "damaged: a table of its dynamic section lies outside the file");
}

typedef struct Name {
    char text[1024];
} Name;

static Name name_at(const Linker *linker, uint32_t offset) {
    Name name = {""};
    uint32_t size = linker->dynamic.value[DT_STRSZ], left = offset < size ? size - offset : 0;
    read_table(linker, linker->dynamic.value[DT_STRTAB] + offset, name.text,
               left < sizeof name.text ? left : sizeof name.text - 1);
    return name;
}

static bool find_symbol(const Linker *linker, uint32_t index, uint32_t *address) {
    Elf32_Sym symbol = {0};
    if (index && !read_table(linker, linker->dynamic.value[DT_SYMTAB] + index * sizeof symbol, &symbol, sizeof symbol))
        return false;
    bool defined = symbol.st_shndx != SHN_UNDEF;
    *address = !defined ? 0 : symbol.st_value + (symbol.st_shndx == SHN_ABS ? 0 : linker->image->bias);
    if (ELF32_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC)
        return REFUSE(linker, "\"%s\" is an indirect function (ifunc), which hexsim does not resolve",
                      name_at(linker, symbol.st_name).text);
    if (defined || !index || ELF32_ST_BIND(symbol.st_info) == STB_WEAK) return true;
    return REFUSE(linker,
                  "undefined symbol \"%s\": link its definition into the file, since no other library is loaded",
                  name_at(linker, symbol.st_name).text);
}

static bool patch(const Linker *linker, uint32_t place, uint32_t value) {
    if (!image_contains(linker->image, place) || !image_contains(linker->image, place + 3))
        return REFUSE(linker, "damaged: a relocation lies outside its segments");
    return memory_poke(linker->memory, place, &value, sizeof value) ||
           REFUSE(linker, "out of memory for its relocations");
}

static bool apply(const Linker *linker, const Elf32_Rela *entry) {
    unsigned type = ELF32_R_TYPE(entry->r_info);
    uint32_t place = entry->r_offset + linker->image->bias, symbol;
    if (type == R_HEX_RELATIVE) return patch(linker, place, linker->image->bias + entry->r_addend);
    if (type == R_HEX_NONE || linker->dynamic.is_program) return true;
    if (type == R_HEX_DTPMOD_32 || type == R_HEX_DTPREL_32 || type == R_HEX_TPREL_32)
        return REFUSE(linker, "it has thread-local variables, which need a dynamic loader (relocation type %u)", type);
    if (type != R_HEX_32 && type != R_HEX_32_PCREL && type != R_HEX_GLOB_DAT && type != R_HEX_JMP_SLOT)
        return REFUSE(linker, "unknown relocation type %u at 0x%x: build it with -fPIC", type, entry->r_offset);
    return find_symbol(linker, ELF32_R_SYM(entry->r_info), &symbol) &&
           patch(linker, place, symbol + entry->r_addend - (type == R_HEX_32_PCREL ? place : 0));
}

static bool apply_table(const Linker *linker, unsigned address_tag, unsigned size_tag) {
    Elf32_Rela entry = {0};
    for (uint64_t at = 0; at < linker->dynamic.value[size_tag]; at += sizeof entry)
        if (!read_table(linker, linker->dynamic.value[address_tag] + at, &entry, sizeof entry) ||
            !apply(linker, &entry))
            return false;
    return true;
}

static bool add_bias(const Linker *linker, uint32_t address) {
    uint32_t value = 0;
    memory_peek(linker->memory, address + linker->image->bias, &value, sizeof value);
    return patch(linker, address + linker->image->bias, value + linker->image->bias);
}

// An even word is an address. An odd one has a bit for each of the next 31 words.
static bool apply_packed(const Linker *linker) {
    for (uint32_t i = 0, next = 0, word = 0; i < linker->dynamic.value[TAG_RELR_SIZE] / 4; i++) {
        if (!read_table(linker, linker->dynamic.value[TAG_RELR] + 4 * i, &word, sizeof word)) return false;
        if (word % 2 == 0) next = word;
        FOR_EACH_BIT(bit, word % 2 ? word >> 1 : 1)
            if (!add_bias(linker, next + 4 * bit)) return false;
        next += word % 2 ? 4 * 31 : 4;
    }
    return true;
}

bool image_relocate(Image *image, Memory *memory, Failure *failure) {
    Linker linker = {image, read_dynamic(image), memory, failure};
    linker.dynamic.is_program = !image_is_shared_object(image);
    if (linker.dynamic.is_program) return apply_table(&linker, DT_RELA, DT_RELASZ);
    if (linker.dynamic.has_other_format)
        return REFUSE(&linker,
                      "its relocations are neither RELA nor RELR: link it without --pack-dyn-relocs or -z rel");
    return apply_packed(&linker) && apply_table(&linker, DT_RELA, DT_RELASZ) &&
           apply_table(&linker, DT_JMPREL, DT_PLTRELSZ);
}
