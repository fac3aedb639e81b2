#include "exec/jit/code_memory.h"

#include "exec/memory/pages.h"

#include <string.h>
#include <sys/mman.h>

enum {
    MEGABYTE = 1 << 20,
    STREAM_BYTES = 64 * MEGABYTE,
    CODE_BYTES = STREAM_COUNT * STREAM_BYTES,
    DATA_BYTES = 64 * MEGABYTE,
    RESERVED_BYTES = 2 * CODE_BYTES + PAGE_BYTES + DATA_BYTES,
    SPARE_CODE_BYTES = 8 * MEGABYTE,
    SPARE_DATA_BYTES = 2 * MEGABYTE,
    CACHE_LINE_BYTES = 64,
};

// Under PR_SET_MDWE no mapping may become executable, so the code starts as that, and its second mapping gives it up.
// Anonymous shared memory, unlike a memfd, needs no descriptor and obeys no limit on the size of files.
static bool map_code(uint8_t *running, uint8_t *written) {
    return mmap(running, CODE_BYTES, PROT_READ | PROT_EXEC, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1,
                0) != MAP_FAILED &&
           mremap(running, 0, CODE_BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, written) != MAP_FAILED &&
           mprotect(written, CODE_BYTES, PROT_READ | PROT_WRITE) == 0;
}

bool code_memory_open(CodeMemory *memory) {
    uint8_t *start = mmap(NULL, RESERVED_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) return false;
    uint8_t *written = start + CODE_BYTES, *mark = written + CODE_BYTES, *data = mark + PAGE_BYTES;
    if (!map_code(start, written) || mprotect(mark, PAGE_BYTES, PROT_READ | PROT_WRITE) != 0 ||
        madvise(mark, PAGE_BYTES, MADV_WIPEONFORK) != 0) {
        munmap(start, RESERVED_BYTES);
        return false;
    }
    madvise(data, DATA_BYTES, MADV_NOHUGEPAGE);
    *mark = true;
    *memory =
        (CodeMemory){start, .to_executable = -CODE_BYTES, .data = data, .data_end = data, .is_owned = (bool *)mark};
    for (unsigned stream = 0; stream < STREAM_COUNT; stream++)
        memory->ends[stream] = written + (size_t)stream * STREAM_BYTES;
    memory->data_limit = data;
    return code_memory_make_room(memory);
}

void code_memory_close(CodeMemory *memory) {
    if (memory->start) munmap(memory->start, RESERVED_BYTES);
    hash_table_release(&memory->constants);
    hash_table_release(&memory->vectors);
    *memory = (CodeMemory){0};
}

bool code_memory_is_full(const CodeMemory *memory) {
    for (unsigned stream = 0; stream < STREAM_COUNT; stream++)
        if ((memory->ends[stream] - memory->start) % STREAM_BYTES > STREAM_BYTES - SPARE_CODE_BYTES) return true;
    return memory->data_end - memory->data > DATA_BYTES - 2 * SPARE_DATA_BYTES;
}

// Data becomes writable a piece at a time, since all that is counts against `ulimit -d`.
bool code_memory_make_room(CodeMemory *memory) {
    if (code_memory_is_full(memory)) return false;
    while (memory->data_limit - memory->data_end < SPARE_DATA_BYTES) {
        if (mprotect(memory->data_limit, SPARE_DATA_BYTES, PROT_READ | PROT_WRITE) != 0) return false;
        memory->data_limit += SPARE_DATA_BYTES;
    }
    return true;
}

void *code_memory_allocate(CodeMemory *memory, size_t bytes) {
    size_t alignment = bytes < sizeof(void *) ? sizeof(uint32_t) : sizeof(void *);
    uint8_t *start = memory->data_end + -(uintptr_t)memory->data_end % alignment;
    memory->data_end = start + bytes;
    return start;
}

const void *code_memory_constant(CodeMemory *memory, uint64_t value) {
    uint64_t **place =
        (uint64_t **)hash_table_place(&memory->constants, (uint32_t)(value + (value >> 32) * 0x9e3779b1));
    if (place && *place && **place == value) return *place;
    uint64_t *constant = code_memory_allocate(memory, 2 * sizeof value);
    *constant = value;
    if (place) *place = constant;
    return constant;
}

void *code_memory_allocate_vectors(CodeMemory *memory, size_t bytes) {
    memory->data_end +=
        bytes ? -(uintptr_t)memory->data_end % (bytes < CACHE_LINE_BYTES ? bytes : CACHE_LINE_BYTES) : 0;
    return code_memory_allocate(memory, bytes);
}

const void *code_memory_vector(CodeMemory *memory, const uint8_t *bytes, unsigned size) {
    uint32_t key = 0;
    for (uint32_t word, at = 0; at < size; at += sizeof word)
        memcpy(&word, bytes + at, sizeof word), key = (key ^ key >> 15 ^ word) * 0x9e3779b1;
    void **place = hash_table_place(&memory->vectors, key);
    if (place && *place && !memcmp(*place, bytes, size)) return *place;
    void *constant = memcpy(code_memory_allocate_vectors(memory, size), bytes, size);
    if (place) *place = constant;
    return constant;
}
