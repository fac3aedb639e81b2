// Linked with --wrap=main, this runs a standalone workload under a timer interrupt every PERIOD ticks, or none for 0.
// With IN_USER_MODE, each interrupt also changes the mode, and the handler's data is out of the workload's reach.
#include "examples/standalone/devices.h"

#ifndef PERIOD
#define PERIOD 0
#define IN_USER_MODE 0
#endif

#define TEXT(number) #number
#define NUMBER(macro) TEXT(macro)

// The least that a periodic tick has to do. It is in assembly because it may change no register.
// clang-format off
__asm__(".text\n"
        ".globl on_interrupt\n"
        "on_interrupt: crswap(r29,sgp1)\n"
        "   { memd(r29+#0) = r1:0; r0 = ##" NUMBER(TIMER_FRAME) " }\n"
        "   { memd(r29+#8) = r3:2; r1 = ##" NUMBER(L2VIC) " }\n"
        "   r2 = memw(r0+#" NUMBER(TIMER_COMPARE) ")\n"
        "   { r2 = add(r2,#" NUMBER(PERIOD) "); r3 = #1 << " NUMBER(TIMER_LINE) " }\n"
        "   memw(r0+#" NUMBER(TIMER_COMPARE) ") = r2\n"
        "   { memw(r1+#" NUMBER(L2VIC_ENABLE_SET) ") = r3; r0 = ##1 << " NUMBER(L2VIC_INTERRUPT) " }\n"
        "   .word " NUMBER(CIAD_R0) "\n"
        "   { r1:0 = memd(r29+#0); r3:2 = memd(r29+#8) }\n"
        "   crswap(r29,sgp1)\n"
        "   rte");
// clang-format on

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
int __real_main(int argc, char **argv);

int __wrap_main(int argc, char **argv) {
    const uint32_t kernel_data = 0x80000000, megabyte_without_u = 0xe7000010, valid_and_global = 0xc0000000;
    SUPERVISOR(TLBW_R1_0_R2,
               (uint64_t)(valid_and_global | kernel_data >> 12) << 32 | megabyte_without_u | kernel_data >> 11, 6);
    WRITE_SYSTEM(sgp1, kernel_data);
    devices_map();
    if (PERIOD) timer_start(PERIOD);
    WRITE_SYSTEM(ssr, READ_SYSTEM(ssr) | SSR_INTERRUPTS | (IN_USER_MODE ? SSR_USER : 0));
    return __real_main(argc, argv);
}
// NOLINTEND(bugprone-reserved-identifier)
