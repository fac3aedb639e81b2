// Runs each case that tests/tools/random_program.c made, and writes the state after it to stdout: a record like the
// one that it started from, with the landing in the place of the entry, then any vectors, then any data.

.set FLAGS, 4
.set GENERAL, 8
.set CONTROL, GENERAL + 4 * 32
.set RECORD_BYTES, 256
.set VECTORS_BYTES, 36 * 128
.set DATA_BYTES, 8192

.macro each_general operation
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,29,30,31
        \operation \n
    .endr
.endm
.macro each_control operation
    .irp n, 0,1,2,3,4,6,7,8,10,11,12,13
        \operation \n
    .endr
.endm
.macro each_vector operation
    each_general \operation
    \operation 28
.endm

.macro load_general n
    r\n = memw(r28+#GENERAL+4*\n)
.endm
.macro save_general n
    memw(##result+GENERAL+4*\n) = r\n
.endm
.macro load_control n
    r0 = memw(r28+#CONTROL+4*\n)
    c\n = r0
.endm
.macro save_control n
    r0 = c\n
    memw(##result+CONTROL+4*\n) = r0
.endm
.macro load_vector n
    v\n = vmem(r1++#1)
.endm
.macro save_vector n
    vmem(r1++#1) = v\n
.endm

.macro write address, size
    { r1 = ##\address; r2 = ##\size }
    { r0 = #1; r6 = #64 }
    trap0(#1)
.endm

.macro landing
    { memw(##result+GENERAL+4*28) = r28; r28 = add(pc,#0); jump finish }
.endm

// The offsets are those of tests/unit/random_case.h.
.macro case offset, words:vararg
    .org \offset
    landing
    r28 = memw(##result+GENERAL+4*28)
    .word \words
    landing
    .org \offset + 56
    landing
.endm

.text
.include "cases.s"

.globl _start
_start:
    r28 = ##records
next:
    memw(##cursor) = r28
    r0 = memw(r28+#0)
    if (r0==#0) jump:nt exit
    r0 = ##cursor + 4
    memw_locked(r0,p0) = r0  // ends any reservation
    r0 = memw(r28+#FLAGS)
    memw(##result+FLAGS) = r0
    p0 = tstbit(r0,#0)
    if (!p0) jump load_scalars
    { r0 = #-1; r1 = add(r28,#RECORD_BYTES+32*128) }
    .irp n, 0,1,2,3
        load_vector 0
        q\n = vand(v0,r0)
    .endr
    r1 = add(r28,#RECORD_BYTES)
    each_vector load_vector
load_scalars:
    each_control load_control
    r0 = memw(r28+#GENERAL+4*28)
    memw(##result+GENERAL+4*28) = r0
    each_general load_general
    r28 = memw(r28+#0)
    jumpr r28

finish:
    memw(##result) = r28
    each_general save_general
    each_control save_control
    write result, RECORD_BYTES
    r28 = memw(##cursor)
    r27 = memw(r28+#FLAGS)
    r28 = add(r28,#RECORD_BYTES)
    p0 = tstbit(r27,#0)
    if (!p0) jump finish_data
    { r0 = #-1; r1 = ##vectors }
    each_vector save_vector
    .irp n, 0,1,2,3
        v0 = vand(q\n,r0)
        save_vector 0
    .endr
    write vectors, VECTORS_BYTES
    r28 = add(r28,#VECTORS_BYTES)
finish_data:
    p0 = tstbit(r27,#1)
    if (!p0) jump next
    write data, DATA_BYTES
    { r0 = ##fresh_data; r1 = ##data }
    r2 = #DATA_BYTES / 8
    loop0(refresh,r2)
refresh:
    r3:2 = memd(r0++#8)
    { memd(r1++#8) = r3:2 }:endloop0
    jump next

exit:
    r6 = #94
    trap0(#1)

.section .rodata
.balign 128
fresh_data: .incbin "data.bin"
records: .incbin "records.bin"
    .word 0

.bss
.balign 128
vectors: .space VECTORS_BYTES
result: .space RECORD_BYTES
cursor: .space 8

.section .arena, "aw", @progbits
data: .incbin "data.bin"
