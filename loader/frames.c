#include "loader/frames.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>

typedef struct Frames {
    Elf *elf;
    Dwarf *dwarf;
    Dwarf_CFI *exceptions, *debug;
} Frames;

// libdw evaluates frames only for machines that it knows, so it gets a handle of its own whose header says Arm.
static Frames *open_frames(const Image *image) {
    Frames *frames = calloc(1, sizeof *frames);
    if (!frames) return NULL;
    frames->elf = elf_begin(image->descriptor, ELF_C_READ, NULL);
    Elf32_Ehdr *header = elf32_getehdr(frames->elf);
    if (!header) return frames;
    header->e_machine = EM_ARM;
    frames->exceptions = dwarf_getcfi_elf(frames->elf);
    frames->dwarf = dwarf_begin_elf(frames->elf, DWARF_C_READ, NULL);
    frames->debug = dwarf_getcfi(frames->dwarf);
    return frames;
}

static bool read_rule(Dwarf_Frame *frame, FrameRule *rule) {
    Dwarf_Op *operations, storage[3];
    size_t count;
    if (dwarf_frame_cfa(frame, &operations, &count) != 0 || count != 1) return false;
    if (operations[0].atom != DW_OP_bregx || operations[0].number > REG_LR) return false;
    *rule = (FrameRule){.base_register = operations[0].number, .base_offset = (int32_t)operations[0].number2};
    // Only r16 and up survive a call, and Arm's default rules concern the registers below.
    for (int reg = 16; reg <= REG_LR; reg++) {
        if (dwarf_frame_register(frame, reg, storage, &operations, &count) != 0) return false;
        if (count == 0 || operations[0].atom != DW_OP_call_frame_cfa) continue;
        if (operations[count - 1].atom == DW_OP_stack_value) continue;
        rule->saved |= 1u << reg;
        rule->offset[reg] = count > 1 ? (int32_t)operations[1].number : 0;
    }
    return true;
}

bool frame_rule_at(Image *image, uint32_t address, FrameRule *rule) {
    if (!image->frames && !(image->frames = open_frames(image))) return false;
    Dwarf_Frame *frame;
    address -= image->bias;
    if (dwarf_cfi_addrframe(image->frames->exceptions, address, &frame) != 0 &&
        dwarf_cfi_addrframe(image->frames->debug, address, &frame) != 0)
        return false;
    bool found = read_rule(frame, rule);
    free(frame);
    return found;
}

void frames_release(Image *image) {
    if (!image->frames) return;
    dwarf_cfi_end(image->frames->exceptions);
    dwarf_end(image->frames->dwarf);
    elf_end(image->frames->elf);
    free(image->frames);
}
