/* The first megabyte stays unmapped, so that a null pointer faults. The ELF headers are loaded, for the C library to
   read. Data begins a page of its own, because a store to a page that holds code is slow. */
ENTRY(_start)

STACK_BYTES = DEFINED(STACK_BYTES) ? STACK_BYTES : 0x100000;

SECTIONS {
    . = 0x100000 + SIZEOF_HEADERS;
    .note.gnu.build-id : { *(.note.gnu.build-id) }
    .handler_data : { *(.handler_data) } /* with the start-up code, in the megabyte that is always mapped */
    .start ALIGN(0x1000) : { KEEP(*:start.o(.text.start)) }
    .eh_frame_hdr : { *(.eh_frame_hdr) } /* lld cannot index unwind tables that follow their code */
    .eh_frame : { *(.eh_frame) }
    .text : { *(.text .text.*) }
    .rodata : { *(.rodata .rodata.*) }
    .gcc_except_table : { *(.gcc_except_table .gcc_except_table.*) }
    .note.hexsim : {
        __notes_start = .;
        KEEP(*(.note.hexsim))
        __notes_end = .;
    }
    . = ALIGN(0x1000);
    .tdata : { *(.tdata .tdata.*) }
    .tbss : { *(.tbss .tbss.*) }
    .init_array : { KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) .init_array)) }
    .fini_array : { KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*) .fini_array)) }
    .got : { *(.got) }
    .data : { *(.data .data.* .sdata .sdata.*) }
    .bss : ALIGN(32) {
        __runtime_bss_start = .;
        *(.bss .bss.* .sbss .sbss.* .scommon .scommon.* COMMON)
        . = ALIGN(32);
        __runtime_bss_end = .;
    }
    /* One for each hardware thread. malloc takes memory from the top down, so that from heap_start on is free. */
    __runtime_stacks = ALIGN(0x1000);
    __runtime_heap_start = __runtime_stacks + 4 * STACK_BYTES;
    PROVIDE(heap_start = __runtime_heap_start);
}
