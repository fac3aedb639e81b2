// The builtins that take pointers and that tests/guests/memory_builtins.c leaves out. It prints what they do, so that a
// build for the host can be compared with a simulated one.
#include "tests/guests/guest.h"

#include <hexagon_protos.h>

enum { RING = 40, STEPS = 12, STEP_SHIFT = 17 };

static uint8_t buffer[2 * VLEN] __attribute__((aligned(VLEN)));

static void show_buffer(void) {
    for (unsigned i = 0; i < sizeof buffer; i += 4) print_hex(*(volatile uint32_t *)(buffer + i));
    for (unsigned i = 0; i < sizeof buffer; i++) ((volatile uint8_t *)buffer)[i] = i * 37 + 129;
}

#define WALK(call)                                     \
    do {                                               \
        void *start = buffer + 8, *at = buffer + 16;   \
        for (uint64_t i = 1, value; i <= STEPS; i++) { \
            value = i * 0x9e3779b97f4a7c15;            \
            call;                                      \
            print_hex(value ^ value >> 32);            \
            print_hex((uint8_t *)at - buffer);         \
        }                                              \
        show_buffer();                                 \
    } while (0)
#define BY_3 (3 << STEP_SHIFT | RING)
#define LOADS(name, size)                                        \
    WALK(value = name##_IM_circ(&at, -2 * (size), RING, start)); \
    WALK(value = name##_M_circ(&at, BY_3, start))
#define STORES(name, kind, size)                                 \
    WALK(name##_IM##kind##_circ(&at, size, RING, value, start)); \
    WALK(name##_M##kind##_circ(&at, BY_3, value, start))

int main(void) { // NOLINT(readability-function-cognitive-complexity, readability-function-size)
    show_buffer();
    LOADS(Q6_R_memb, 1);
    LOADS(Q6_R_memub, 1);
    LOADS(Q6_R_memh, 2);
    LOADS(Q6_R_memuh, 2);
    LOADS(Q6_R_memw, 4);
    LOADS(Q6_P_memd, 8);
    STORES(Q6_memb, R, 1);
    STORES(Q6_memh, R, 2);
    STORES(Q6_memh, Rh, 2);
    STORES(Q6_memw, R, 4);
    STORES(Q6_memd, P, 8);
    Q6_dcfetch_A(buffer);

    HVX_Vector ones = Q6_V_vsplat_R(0x01010101);
    Q6_vmem_QRIV(Q6_Q_vsetq_R(5), buffer + 3, ones); // the address is rounded down
    Q6_vmem_QnRIV_nt(Q6_Q_vsetq_R(9), buffer + VLEN, ones);
    show_buffer();
    Q6_vmem_QRIV_nt(Q6_Q_vsetq_R(7), buffer + VLEN, ones);
    Q6_vmem_QnRIV(Q6_Q_vsetq_R(2), buffer, ones);
    show_buffer();

    HVX_VectorPred carry = Q6_Q_vsetq_R(16);
    VEC(buffer) = Q6_Vw_vadd_VwVwQ_carry(VEC(buffer), VEC(buffer + VLEN), &carry);
    VEC(buffer + VLEN) = Q6_Vw_vsub_VwVwQ_carry(VEC(buffer), VEC(buffer + VLEN), &carry);
    VEC(buffer) ^= carry;
    show_buffer();
    return 0;
}
