// long __system_call(a, b, c, d, e, f, number), which musl calls in place of its own traps.
    .text
    .globl __system_call
    .hidden __system_call
    .type __system_call, @function
    .p2align 2
__system_call:
    .cfi_startproc
    r6 = memw(r29+#0)
    trap0(#1)
    jumpr r31
    .cfi_endproc
    .size __system_call, . - __system_call
