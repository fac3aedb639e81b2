/* The first megabyte stays unmapped, so that a null pointer faults. Data begins a page of its own, because a store to a
   page that holds code is slow. */
ENTRY(_start)

STACK_BYTES = DEFINED(STACK_BYTES) ? STACK_BYTES : 0x100000;

SECTIONS {
    . = 0x100000;
    .handler_data : { *(.handler_data) } /* with the start-up code, in the megabyte that is always mapped */
    .text ALIGN(0x1000) : { *(.text.start) *(.text .text.*) }
    .rodata : { *(.rodata .rodata.*) }
    .note.hexsim : { *(.note.hexsim) }
    .data ALIGN(0x1000) : { *(.data .data.* .sdata .sdata.*) }
    .bss : ALIGN(32) {
        bss_start = .;
        *(.bss .bss.* .sbss .sbss.* .scommon .scommon.* COMMON)
        . = ALIGN(32);
        bss_end = .;
    }
    /* One for each hardware thread. Memory from heap_start on is the program's. */
    stacks = ALIGN(0x1000);
    heap_start = stacks + 4 * STACK_BYTES;
}
