// What a file shows about the vector length that it was built for. docs/guest-programs.md has the rules.
#pragma once

#include "loader/image.h"

// A set of lengths: nothing, 64, 128, or the union of the two where the evidence conflicts.
typedef uint8_t VectorLengths;
enum { BOTH_LENGTHS = 64 | 128 };

typedef struct VectorEvidence {
    VectorLengths notes, debug_info, code; // each of these is sure
    VectorLengths core;                    // the compiler's default, where that is the core's only length
    bool names_hvx;                        // the core comes from attributes of HVX code, and not from the header
} VectorEvidence;

// It is gathered once. A lack of memory shows as the image's omission.
VectorEvidence image_vector_evidence(Image *image);

// Whether a note or an attribute says that it has HVX code. This is quick.
bool image_names_vectors(Image *image);

static inline VectorLengths sure_lengths(VectorEvidence evidence) {
    return evidence.notes | evidence.debug_info | evidence.code;
}

// A build for a later core may still ask for 64 bytes, so the core counts last.
static inline VectorLengths shown_lengths(VectorEvidence evidence) { return sure_lengths(evidence) ?: evidence.core; }
