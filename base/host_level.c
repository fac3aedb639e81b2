#include "base/host_level.h"

#ifdef __x86_64__
#include <sys/platform/x86.h>
#endif

const char *host_level_name(HostLevel level) {
    static const char *const names[HOST_LEVEL_COUNT] = {
        [HOST_BASELINE] = "baseline", [HOST_AVX2] = "avx2", [HOST_AVX512BW] = "avx512bw", [HOST_AVX512] = "avx512"};
    return names[level];
}

// These are the features that the Makefile turns on for each level.
// The C library has asked the processor already. Asking again is slow in a virtual machine.
HostLevel host_best_level(void) {
#ifdef __x86_64__
#define HAS CPU_FEATURE_ACTIVE
    if (!(HAS(AVX2) && HAS(FMA) && HAS(F16C) && HAS(BMI1) && HAS(BMI2) && HAS(LZCNT))) return HOST_BASELINE;
    if (!(HAS(AVX512F) && HAS(AVX512BW) && HAS(AVX512CD) && HAS(AVX512DQ))) return HOST_AVX2; // BW implies VL
    bool bytes = HAS(AVX512_VBMI) && HAS(AVX512_VBMI2) && HAS(AVX512_BITALG);
    return bytes && HAS(AVX512_VNNI) && HAS(AVX512_VPOPCNTDQ) ? HOST_AVX512 : HOST_AVX512BW;
#else
    return HOST_BASELINE;
#endif
}

// AMD's cores ran it from microcode until Zen 3, which also brought VAES.
bool host_has_slow_pext(void) {
#ifdef __x86_64__
    return CPU_FEATURE_PRESENT(SSE4A) && !CPU_FEATURE_PRESENT(VAES);
#else
    return false;
#endif
}
