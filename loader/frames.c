// libdw finds the entries, but their instructions are run here: its evaluator does not know Hexagon, and fills
// gigabytes for one damaged register number.
#include "loader/frames.h"

#include "loader/debug_info.h"
#include "loader/debug_link.h"
#include "loader/reader.h"
#include "loader/sections.h"
#include "base/array.h"
#include "base/sorted_table.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_REMEMBERED = 8, FIRST_PRESERVED = 16, OPERAND_MASK = 0x3f };

// Of one function.
typedef struct Description {
    uint32_t address, size;
    uint32_t code_unit, data_unit;
    Reader common, own; // instructions
} Description;

typedef struct Frames {
    Description *list;
    size_t count, room;
} Frames;

static void skip_block(Reader *reader) { take_block(reader, take_leb(reader, false)); }

// `place` is where the entry's first field is loaded. Every encoding that a 32-bit program needs has four bytes.
static Description describe(const Dwarf_CIE *common, const Dwarf_FDE *entry, uint32_t place) {
    Reader own = {entry->start, entry->end};
    bool is_relative = strchr(common->augmentation, 'R') && common->augmentation_data_size &&
                       common->augmentation_data[common->augmentation_data_size - 1] & DW_EH_PE_pcrel;
    uint32_t address = take(&own, 4) + (is_relative ? place : 0), size = take(&own, 4);
    if (*common->augmentation == 'z') skip_block(&own);
    return (Description){address,
                         size,
                         common->code_alignment_factor,
                         common->data_alignment_factor,
                         {common->initial_instructions, common->initial_instructions_end},
                         own};
}

static bool add_section(Image *image, Elf_Scn *section, bool for_exceptions) {
    Frames *frames = image->frames;
    Elf_Data *data = section_data(image, section);
    const Elf32_Shdr *header = elf32_getshdr(section);
    const unsigned char *identity = elf32_getehdr(image->elf)->e_ident;
    if (!data || header->sh_flags & SHF_COMPRESSED) return true;
    Dwarf_CFI_Entry entry, common;
    for (Dwarf_Off at = 0, next, unused; !dwarf_next_cfi(identity, data, for_exceptions, at, &next, &entry);
         at = next) {
        if (dwarf_cfi_cie_p(&entry) || entry.fde.CIE_pointer >= data->d_size ||
            dwarf_next_cfi(identity, data, for_exceptions, entry.fde.CIE_pointer, &unused, &common) ||
            !dwarf_cfi_cie_p(&common))
            continue;
        if (!ARRAY_RESERVE(frames->list, frames->count + 1, &frames->room)) return false;
        uint32_t place = header->sh_addr + (entry.fde.start - (const uint8_t *)data->d_buf);
        frames->list[frames->count++] = describe(&common.cie, &entry.fde, place);
    }
    return true;
}

static bool add_sections(Image *image, Image *file, bool for_exceptions) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        const char *name = section_name(file, section);
        bool is_wanted = for_exceptions ? !strcmp(name, ".eh_frame") : strstr(name, "debug_frame") != NULL;
        if (is_wanted && !add_section(image, section, for_exceptions)) return false;
    }
    return true;
}

static bool read_frames(Image *image) {
    if (!(image->frames = calloc(1, sizeof(Frames)))) return false;
    image_dwarf(image); // which inflates .debug_frame
    if (!add_sections(image, image, true) || !add_sections(image, image_debug_file(image), false)) {
        image->frames->count = 0;
        return false;
    }
    if (image->frames->count) qsort(image->frames->list, image->frames->count, sizeof(Description), compare_addresses);
    return true;
}

typedef struct Evaluator {
    const Description *function;
    uint32_t wanted; // offset into the function
    uint64_t reached;
    FrameRule rule, initial, remembered[MAX_REMEMBERED];
    unsigned depth;
} Evaluator;

// Only r16 and up survive a call.
static void set_register(Evaluator *e, uint32_t reg, bool saved, uint32_t offset) {
    if (reg < FIRST_PRESERVED || reg > REG_LR) return;
    e->rule.saved = (e->rule.saved & ~(1u << reg)) | (uint32_t)saved << reg;
    e->rule.offset[reg] = (int32_t)offset;
}

static void save_register(Evaluator *e, uint32_t reg, Reader *code, bool is_signed) {
    set_register(e, reg, true, take_leb(code, is_signed) * e->function->data_unit);
}

static void restore_register(Evaluator *e, uint32_t reg) {
    if (reg <= REG_LR) set_register(e, reg, e->initial.saved >> reg & 1, e->initial.offset[reg]);
}

static void set_base_offset(Evaluator *e, Reader *code, bool is_factored) {
    e->rule.base_offset = (int32_t)(take_leb(code, is_factored) * (is_factored ? e->function->data_unit : 1));
}

// False for an instruction whose result a FrameRule cannot hold.
static bool run_instruction(Evaluator *e, Reader *code) {
    unsigned byte = take(code, 1), operation = byte > OPERAND_MASK ? byte & ~OPERAND_MASK : byte;
    uint64_t unit = e->function->code_unit;
    switch (operation) {
    case DW_CFA_nop: break;
    case DW_CFA_advance_loc: e->reached += unit * (byte & OPERAND_MASK); break;
    case DW_CFA_advance_loc1: e->reached += unit * take(code, 1); break;
    case DW_CFA_advance_loc2: e->reached += unit * take(code, 2); break;
    case DW_CFA_advance_loc4: e->reached += unit * take(code, 4); break;
    case DW_CFA_offset: save_register(e, byte & OPERAND_MASK, code, false); break;
    case DW_CFA_offset_extended: save_register(e, take_leb(code, false), code, false); break;
    case DW_CFA_offset_extended_sf: save_register(e, take_leb(code, false), code, true); break;
    case DW_CFA_restore: restore_register(e, byte & OPERAND_MASK); break;
    case DW_CFA_restore_extended: restore_register(e, take_leb(code, false)); break;
    case DW_CFA_undefined:
    case DW_CFA_same_value: set_register(e, take_leb(code, false), false, 0); break;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
        e->rule.base_register = take_leb(code, false);
        set_base_offset(e, code, operation == DW_CFA_def_cfa_sf);
        break;
    case DW_CFA_def_cfa_register: e->rule.base_register = take_leb(code, false); break;
    case DW_CFA_def_cfa_offset: set_base_offset(e, code, false); break;
    case DW_CFA_def_cfa_offset_sf: set_base_offset(e, code, true); break;
    case DW_CFA_GNU_args_size: take_leb(code, false); break;
    case DW_CFA_remember_state:
        if (e->depth == MAX_REMEMBERED) return false;
        e->remembered[e->depth++] = e->rule;
        break;
    case DW_CFA_restore_state:
        if (e->depth == 0) return false;
        e->rule = e->remembered[--e->depth];
        break;
    default: return false;
    }
    return true;
}

static bool run(Evaluator *e, Reader code) {
    while (code.next < code.end && e->reached <= e->wanted)
        if (!run_instruction(e, &code)) return false;
    return true;
}

bool frame_rule_at(Image *image, uint32_t address, FrameRule *rule) {
    if (!image->frames && !read_frames(image)) image->omission = OMISSION_MEMORY;
    if (!image->frames) return false;
    address -= image->bias;
    const Description *function =
        last_at_or_before(image->frames->list, image->frames->count, sizeof *function, address);
    if (!function || address - function->address >= function->size) return false;
    Evaluator e = {function, address - function->address, .rule.base_register = UINT32_MAX};
    if (!run(&e, function->common)) return false;
    e.initial = e.rule;
    if (!run(&e, function->own)) return false;
    *rule = e.rule;
    return rule->base_register <= REG_LR;
}

void frames_release(Image *image) {
    if (image->frames) free(image->frames->list);
    free(image->frames);
}
