// What the bare-metal test guests share: checks, TLB entries, and an event handler that records what it sees.
#pragma once

#include "examples/standalone/runtime.h"
#include "examples/standalone/supervisor.h"

#define EQUAL(actual, expected) check_equal(__LINE__, #actual, (uint32_t)(actual), (uint32_t)(expected))
#define CHECK(condition) EQUAL(!!(condition), true)

__attribute__((noinline, unused)) static void check_equal(int line, const char *text, uint32_t actual,
                                                          uint32_t expected) {
    if (actual == expected) return;
    printf("line %d: %s is 0x%x, not 0x%x\n", line, text, actual, expected);
    exit(1);
}

enum {
    UM = 1 << 16,
    EX = 1 << 17,
    IE = 1 << 18,
    GM = 1 << 19,
    V0 = 1 << 20,
    V1 = 1 << 21,
    BVS = 1 << 22,
    XE = INT32_MIN
};
enum { MMU = 1 << 0, GIE = 1 << 4, COUNTING = 1 << 6, V2X = 1 << 7, TLB_LOCKED = 1 << 11, K0_LOCKED = 1 << 12 };

#define SET_BITS(name, bits) WRITE_SYSTEM(name, READ_SYSTEM(name) | (bits))
#define CLEAR_BITS(name, bits) WRITE_SYSTEM(name, READ_SYSTEM(name) & ~(bits))

enum { U = 1, R = 2, W = 4, X = 8, ALL = 15, GLOBAL = 1 << 10 };

// A page of 4 KB << 2 * size, for an ASID or GLOBAL.
static inline uint64_t entry(uint32_t virtual, uint64_t physical, unsigned size, unsigned rights, unsigned asid) {
    return (uint64_t)(1U << 31 | asid << 20 | virtual >> 12) << 32 | rights << 28 | physical >> 11 | 1 << size;
}

static inline void tlb_write(unsigned index, uint64_t value) { SUPERVISOR(TLBW_R1_0_R2, value, index); }

// For each thread. If `resume` is set, the handler goes on there, in monitor mode.
typedef struct Seen {
    uint32_t vector, ssr, elr, badva, count, resume, packet, padding;
} Seen;

volatile Seen seen[4];

#define RECORD(handler, vector)                                       \
    __asm__(".text\n.globl " #handler "\n.p2align 2\n" #handler ":\n" \
            "crswap(r29,sgp0); memd(r29+#0) = r1:0; r1 = #" #vector "; jump record_event")

__asm__(".text\n.p2align 2\n"
        "record_event: r0 = htid\n"
        "   r0 = add(##seen,asl(r0,#5))\n"
        "   memw(r0+#0) = r1\n"
        "   r1 = ssr; memw(r0+#4) = r1\n"
        "   r1 = elr; memw(r0+#8) = r1\n"
        "   r1 = badva; memw(r0+#12) = r1\n"
        "   memw(r0+#16) += #1\n"
        "   { r1 = memw(r0+#20); if (cmp.eq(r1.new,#0)) jump:nt 1f }\n"
        "   elr = r1\n"
        "   r1 = ssr; r1 = clrbit(r1,#16); r1 = clrbit(r1,#19); ssr = r1\n"
        "   memw(r0+#20) = #0\n"
        "1: r1:0 = memd(r29+#0)\n"
        "   crswap(r29,sgp0)\n"
        "   rte");

// Runs assembly on thread 0 with these bits added to SSR and with `input` in r0, and gives r0. If the assembly raises
// no event, a trap0(#255) after it does.
#define ATTEMPT(mode, text, input)                                                                      \
    ({                                                                                                  \
        uint32_t ssr_ = READ_SYSTEM(ssr) | (mode), input_ = (uint32_t)(input);                          \
        register uint32_t r0_ __asm__("r0") = input_;                                                   \
        __asm__ volatile("r1 = ##9f; memw(##seen+20) = r1; r1 = ##8f; memw(##seen+24) = r1; ssr = %1\n" \
                         "8: " text "\n trap0(#255)\n 9:"                                               \
                         : "+r"(r0_)                                                                    \
                         : "r"(ssr_)                                                                    \
                         : "r1", "r2", "r3", "r31", "p0", "p1", "memory");                              \
        (uint32_t)r0_;                                                                                  \
    })

#define SAW(number, cause) (EQUAL(seen[0].vector, number), EQUAL(seen[0].ssr & (EX | 0xff), EX | (cause)))
#define SAW_NOTHING() SAW(8, 255)
#define SAW_FAULT(number, cause) (SAW(number, cause), EQUAL(seen[0].elr, seen[0].packet))
