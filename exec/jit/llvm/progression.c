#include "exec/jit/llvm/progression.h"

uint32_t count_safe_accesses(const uintptr_t *pages, uint32_t address, int32_t stride, uint32_t size, Fit fit,
                             uint32_t count) {
    Reach access = {address, size, fit};
    uint32_t distance = stride < 0 ? -(uint32_t)stride : (uint32_t)stride;
    if (size == 0) return count;
    if ((address | distance) & (required_alignment(access) - 1)) return 0;
    // A page at a time.
    for (uint32_t done = 0, step; done < count; done += step, access.address += step * (uint32_t)stride) {
        uint32_t first = first_byte(access), offset = access.address % PAGE_BYTES;
        uintptr_t entry = pages[first >> PAGE_BITS];
        if (!entry || pages[(first + size - 1) >> PAGE_BITS] != entry) return done;
        step = 1;
        if (distance >= PAGE_BYTES / 2) continue; // as down a matrix's column: too few to a page to repay a division
        uint32_t room = stride < 0 ? offset : offset + size < PAGE_BYTES ? PAGE_BYTES - offset - size : 0;
        if ((uint64_t)(count - done - 1) * distance <= room) break;
        step += room / distance;
    }
    return count;
}
