// Embeds the bitcode of library.c. `bitcode` lists each file's start and end: the scalar one, then two for each level.
.macro embed name
    .section .rodata
    .balign 16
1:  .incbin "\name\().bc"
2:  .section .data.rel.ro, "aw"
    .quad 1b, 2b
.endm

    .section .data.rel.ro, "aw"
    .balign 8
    .globl bitcode
    .hidden bitcode
bitcode:
    embed scalar
    embed baseline_64
    embed baseline_128
#ifdef __x86_64__
    embed avx2_64
    embed avx2_128
    embed avx512bw_64
    embed avx512bw_128
    embed avx512_64
    embed avx512_128
#endif

    .section .note.GNU-stack, "", %progbits
