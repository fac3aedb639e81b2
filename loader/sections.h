// The sections of an image. A program runs without them, so damage here only loses information.
#pragma once

#include "loader/image.h"

#include <libelf.h>

typedef struct Section {
    unsigned index; // in the file
    const char *name;
    uint32_t address, size;
    const uint8_t *bytes; // these and the name last as long as the image
} Section;

// Steps through the sections that hold code, starting from a zeroed Section. False at the end.
bool image_next_code_section(Image *image, Section *section);

const char *image_section_name(Image *image, unsigned index); // or ""

// The rest is for loader/.

// False if the file has too many symbols. If the sections are out of all proportion to the file, it drops them.
bool sections_check(Image *image, uint64_t file_size, Failure *failure);

const char *section_name(Image *image, Elf_Scn *section); // or ""
Elf_Data *section_data(Image *image, Elf_Scn *section);   // NULL if it has no bytes that can be read

// After a call has failed that began with errno 0: tells a host that is out of memory from a damaged file.
void image_note_error(Image *image);
