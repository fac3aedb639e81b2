// Start-up and the event table. Like the SDK's runtime, it runs the program in monitor mode with the MMU on, and maps
// each megabyte to itself when it is first used.
#include "examples/standalone/supervisor.h"

#define SSR_ON 0x80800000 // HVX, and the user's cycle counter
#define SYSCFG_ON 0x51 // the MMU, interrupts and the cycle counter
#define SYSCFG_V2X_BIT 7
#define ENTRY_HIGH 0xc0000000 // valid and global
#define ENTRY_LOW 0xf7000010  // all permissions, cached, 1 MB
#define FIRST_REFILLED 8      // entry 0 maps this code, and those between are the program's
#define TLB_ENTRIES 128

.macro function name
    .p2align 2
    .type \name, @function
\name:
.endm

    .section .text.start, "ax", @progbits
    .globl _start
function _start
    r0 = ##event_table
    evb = r0
    r1 = ##_start
    { r1 = lsr(r1,#20); r2 = #0; r0 = ##ENTRY_LOW }
    { r0 |= asl(r1,#9); r3 = ##ENTRY_HIGH }
    r3 |= asl(r1,#8)
    r1 = r3
    .word TLBW_R1_0_R2

    { r0 = ##bss_start; r1 = ##bss_end }
1:  { p0 = cmp.gtu(r1,r0); if (!p0.new) jump:nt 2f }
    dczeroa(r0)
    { r0 = add(r0,#32); jump 1b }

2:  r0 = syscfg
    r0 = or(r0,#SYSCFG_ON)
#if __HVX_LENGTH__ == 128
    r0 = setbit(r0,#SYSCFG_V2X_BIT)
#elif __HVX_LENGTH__ == 64
    r0 = clrbit(r0,#SYSCFG_V2X_BIT)
#endif
    syscfg = r0
    isync
    .size _start, . - _start

// Thread 0 runs on into this, and the others start here.
function on_reset
    r0 = ##SSR_ON
    ssr = r0
    isync
    r0 = htid
    { r1 = ##saved_registers; r2 = add(r0,#1) }
    r1 += asl(r0,#5)
    sgp0 = r1
    { r29 = ##stacks; r1 = ##STACK_BYTES }
    { r29 += mpyi(r1,r2); r30 = #0; r31 = #0 }
    jump run_thread
    .size on_reset, . - on_reset

function refill
    crswap(r29,sgp0)
    memd(r29+#0) = r1:0
    { r1 = badva; memd(r29+#8) = r3:2 }
    { r2 = p3:0; r3 = lsr(r1,#20) }
    { memw(r29+#16) = r2; p0 = cmp.eq(r3,#0); if (p0.new) jump:nt 3f }
    { r0 = ##ENTRY_LOW; r1 = ##ENTRY_HIGH }
    { r0 |= asl(r3,#9); r1 |= asl(r3,#8) }
    tlblock
    r2 = memw(##next_entry)
    r3 = ctlbw(r1:0,r2) // does nothing if another thread was first
    { r2 = add(r2,#1); p0 = cmp.eq(r2,#TLB_ENTRIES - 1) }
    if (p0) r2 = #FIRST_REFILLED
    memw(##next_entry) = r2
    tlbunlock
    r2 = memw(r29+#16)
    { p3:0 = r2; r1:0 = memd(r29+#0); r3:2 = memd(r29+#8) }
    crswap(r29,sgp0)
    rte
3:  crswap(r29,sgp0)
    .size refill, . - refill

// The simulator reports the exception that led here.
function crash
    r0 = #0xcd
    trap0(#0)
    { r0 = #0x18; r2 = #-1 }
    trap0(#0)
    .size crash, . - crash

// A program takes over an event by defining the handler, which must end in rte.
.macro vector name, default
    .weak \name
    .set \name, \default
    jump \name
.endm

    .p2align 8
event_table:
    jump on_reset
    vector on_imprecise, crash
    vector on_error, crash
    jump crash
    vector on_fetch_miss, refill
    jump crash
    vector on_data_miss, refill
    jump crash
    vector on_trap0, crash
    vector on_trap1, crash
    jump crash
    vector on_float_trap, crash
    vector on_single_step, crash
    .rept 3
    jump crash
    .endr
    vector on_interrupt, crash
    .rept 31
    jump on_interrupt
    .endr

    .section .handler_data, "aw", @progbits
    .p2align 5
saved_registers:
    .skip 4 * 32
next_entry:
    .word FIRST_REFILLED
