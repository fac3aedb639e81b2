#include "exec/translate/operations.h"

#ifdef __x86_64__
#include <sys/platform/x86.h>
#endif

Semantics *staged_semantics(const Row *row, unsigned vector_bytes) {
    if (!(row->flags & ROW_HVX)) return scalar_staged[row->action];
    return (vector_bytes == 64 ? hvx_staged_64 : hvx_staged_128)[row->action - SCALAR_ACTION_COUNT];
}

Handler *threaded_handler(const Row *row, Mode mode, HostLevel level, unsigned vector_bytes) {
    static const Handlers *const hvx[HOST_LEVEL_COUNT][2] = {
        [HOST_BASELINE] = {&hvx_handlers_baseline_64, &hvx_handlers_baseline_128},
#ifdef __x86_64__
        [HOST_AVX2] = {&hvx_handlers_avx2_64, &hvx_handlers_avx2_128},
        [HOST_AVX512BW] = {&hvx_handlers_avx512bw_64, &hvx_handlers_avx512bw_128},
        [HOST_AVX512] = {&hvx_handlers_avx512_64, &hvx_handlers_avx512_128},
#endif
    };
    const Handlers *handlers = row->flags & ROW_HVX ? hvx[level][vector_bytes == 128] : &scalar_handlers;
    unsigned index = row->action - (row->flags & ROW_HVX ? SCALAR_ACTION_COUNT : 0);
    return (mode == MODE_PROBE ? handlers->probe : handlers->run)[index];
}

// These are the features that the Makefile turns on for each level.
// The C library has asked the processor already. Asking again is slow in a virtual machine.
HostLevel host_best_level(void) {
#ifdef __x86_64__
#define HAS CPU_FEATURE_ACTIVE
    if (!(HAS(AVX2) && HAS(FMA) && HAS(BMI1) && HAS(BMI2))) return HOST_BASELINE;
    if (!(HAS(AVX512F) && HAS(AVX512BW) && HAS(AVX512CD) && HAS(AVX512DQ))) return HOST_AVX2; // BW implies VL
    bool bytes = HAS(AVX512_VBMI) && HAS(AVX512_VBMI2) && HAS(AVX512_BITALG);
    return bytes && HAS(AVX512_VNNI) && HAS(AVX512_VPOPCNTDQ) ? HOST_AVX512 : HOST_AVX512BW;
#else
    return HOST_BASELINE;
#endif
}
