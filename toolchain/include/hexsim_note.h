/* hexsim-cc includes this in every source file, to record the vector length: in a note for hexsim, and in a symbol by
   which the linker refuses a mix of lengths. */
#if defined __HVX__ && !defined __HEXSIM_NOTE
#ifdef __ASSEMBLER__
#define __HEXSIM_EMIT(...) __VA_ARGS__
#else
#pragma clang system_header
#define __HEXSIM_EMIT(...) __asm__(#__VA_ARGS__);
#endif
/* clang-format off */
#define __HEXSIM_RECORD(length)                                                                    \
    __HEXSIM_EMIT(.pushsection .note.hexsim, "a", @note; .p2align 2; .word 7, 4, 1; .asciz "hexsim"; \
                  .p2align 2; .word length; .popsection;                                           \
                  .weak __hvx_length_##length; .hidden __hvx_length_##length; .set __hvx_length_##length, 0)
/* clang-format on */
#define __HEXSIM_NOTE(length) __HEXSIM_RECORD(length)
__HEXSIM_NOTE(__HVX_LENGTH__)
#endif
