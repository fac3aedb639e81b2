/* hexsim-cc --native includes this in every source file. It declares the builtins, whose bodies clang then takes from
   bitcode. It includes no header of the C library, and adds only names that are reserved or start with hexsim_. */
#if !defined __HEXSIM_NATIVE_H && !defined __ASSEMBLER__
#define __HEXSIM_NATIVE_H
#pragma clang system_header

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __HVX__
typedef int __hexsim_vector __attribute__((__vector_size__(__HVX_LENGTH__), __may_alias__));
typedef int __hexsim_pair __attribute__((__vector_size__(2 * __HVX_LENGTH__)));
#if __HVX_LENGTH__ == 128
#define __HEXSIM_HVX(name) name##_128B
#else
#define __HEXSIM_HVX(name) name
#endif
#endif

#define __HEXSIM_RANGE(value, low, high) \
    __attribute__((                      \
        __diagnose_if__(value < low || value > high, "the immediate must be from " #low " to " #high, "error")))

#include <hexsim_builtins.inc>

/* The bits of USR that the host's floating-point environment does not hold. */
__attribute__((__weak__, __visibility__("default"))) __thread unsigned __hexsim_usr;

#ifdef __HVX__
/* The latest qfloat results from V79 on, each followed by its extension bits. */
#define __HEXSIM_QFLOATS 256
struct __hexsim_ring {
    unsigned __count, __keys[__HEXSIM_QFLOATS];
    unsigned char __vectors[__HEXSIM_QFLOATS][256];
};
#if __HEXAGON_ARCH__ < 79
extern
#else
__attribute__((__weak__, __visibility__("default")))
#endif
    __thread struct __hexsim_ring __hexsim_qfloats;
#endif

/* In place of "%0 = usr" and "usr = %0". */
unsigned hexsim_read_usr(void);
void hexsim_write_usr(unsigned __value);

#ifdef __cplusplus
}
#endif
#endif
