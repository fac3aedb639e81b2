#include "sim/host/recording.h"

#include <elf.h>
#include <sys/param.h>
#include <zlib.h>

#ifdef __aarch64__
enum { HOST_MACHINE = EM_AARCH64 };
#else
enum { HOST_MACHINE = EM_X86_64 };
#endif

RecordingHeader recording_header(void) {
    RecordingHeader header = {.version = RECORDING_VERSION, .host_machine = HOST_MACHINE};
    memcpy(header.magic, RECORDING_MAGIC, sizeof header.magic);
    return header;
}

uint32_t block_own_checksum(const BlockHeader *header) {
    return crc32(0, (const Bytef *)header, offsetof(BlockHeader, own_checksum));
}

BlockHeader block_header(BlockKind kind, uint32_t process, const void *bytes, size_t size) {
    BlockHeader header = {kind, process, size, crc32(0, bytes, size), 0};
    header.own_checksum = block_own_checksum(&header);
    return header;
}

uint32_t arguments_digest(const HostArg *args) {
    uint64_t digest = 0;
    for (const HostArg *arg = args; arg < args + HOST_MAX_ARGS; arg++) {
        digest = (digest ^ arg->number) * 0x9e3779b97f4a7c15 + arg->kind;
        if (arg->data && (arg->kind == HOST_ARG_PATH || arg->kind == HOST_ARG_ENTRY))
            digest ^= crc32(0, arg->data, strlen(arg->data));
    }
    return digest ^ digest >> 32;
}

size_t recorded_bytes(const HostArg *arg, int64_t result) {
    if (!arg->data || result < 0) return 0;
    return arg->kind == HOST_ARG_FILLED ? MIN(result, arg->number) : arg->kind == HOST_ARG_OUT ? arg->number : 0;
}
