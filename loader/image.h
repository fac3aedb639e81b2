// A Hexagon ELF file. Opening it reads the headers only; symbols, lines and frames are read when first asked for.
#pragma once

#include "decode/cores.h"
#include "decode/isa.h"
#include "base/failure.h"

#include <limits.h>
#include <stddef.h>

enum {
    MAX_PROGRAM_HEADERS = 1024,
    MAX_SYMBOLS = 4000000,
    MAX_SECTION_GROWTH = 100, // times the file's size: what its sections may take when they are read and inflated
};

// Why symbols, lines or frames that the file has could not be read.
typedef enum Omission {
    OMISSION_NONE,
    OMISSION_ZSTD,
    OMISSION_GROWTH,
    OMISSION_STALE_DEBUG_FILE,
    OMISSION_MEMORY
} Omission;

typedef struct Segment {
    uint32_t address, physical_address, size;
    uint32_t file_offset, file_size;
    unsigned permissions; // Access bits
} Segment;

typedef struct Image {
    char *path;
    Arch arch;           // the nearest core that we have to the one that the header names
    bool relocatable;    // it may be placed anywhere, with image_move
    bool executes_stack; // it asks for a stack that allows that
    char *interpreter;   // the dynamic loader that it names, or NULL
    uint32_t bias;       // what image_move added to the file's addresses; all that loader/ gives out include it
    uint32_t entry;
    uint32_t start, last;                  // the lowest and the highest byte of its segments
    uint32_t header_address, header_count; // of the program headers
    Segment *segments;
    unsigned segment_count;
    Segment dynamic;   // the dynamic section, without the bias
    Omission omission; // so far

    // Private to loader/.
    int descriptor;
    struct Elf *elf;
    struct Image *debug_file;
    struct Symbols *symbols;
    struct DebugInfo *debug_info;
    struct Lines *lines;
    struct Frames *frames;
    struct VectorEvidence *vector_evidence;
} Image;

// Places a relocatable image. It must come before any question about symbols, lines or frames.
void image_move(Image *image, uint32_t bias);

bool image_contains(const Image *image, uint32_t address);

// Where the host has the file now, since Image.path may be the guest's. False if it has no name.
bool image_host_path(const Image *image, char path[PATH_MAX]);

// Puts the omission in words. True if there is none.
bool image_is_complete(const Image *image, Failure *failure);

// Copies the segment's file_size bytes.
bool image_read_segment(const Image *image, const Segment *segment, void *to, Failure *failure);
