// Records the vector length in the program, so that hexsim needs no --hvx-length. Include it in any of its files.
#pragma once

#if defined __HVX__ && defined __hexagon__
#define HVX_NOTE_TEXT(length) #length
#define HVX_NOTE(length)                                                                              \
    __asm__(".pushsection .note.hexsim, \"a\", @note\n.p2align 2\n.word 7, 4, 1\n.asciz \"hexsim\"\n" \
            ".p2align 2\n.word " HVX_NOTE_TEXT(length) "\n.popsection")
HVX_NOTE(__HVX_LENGTH__);
#endif
