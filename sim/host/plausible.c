#include "sim/host/plausible.h"

#include <signal.h>
#include <stddef.h>
#include <sys/socket.h>

static int32_t word_at(const uint8_t *bytes) {
    int32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static bool fits_buffers(const HostArg *args, int64_t result) {
    for (int i = 0; i < HOST_MAX_ARGS; i++)
        if (args[i].kind == HOST_ARG_FILLED && result > args[i].number) return false;
    return true;
}

static bool is_message(const HostArg *args, int64_t result, const uint8_t *written) {
    const uint8_t *extras = written + (result < args[1].number ? result : args[1].number);
    int64_t count = word_at(extras + offsetof(Received, file_count));
    return (result <= args[1].number || args[2].number & MSG_TRUNC) && result <= INT32_MAX && count >= 0 &&
           (int64_t)offsetof(Received, files) + count * 4 <= args[3].number;
}

bool answer_is_plausible(long call, const HostArg *args, int64_t result, const uint8_t *written) {
    if (call == HOST_CLOCK) return result >= 0 && result < INT64_MAX / 2;
    if (result < 0) return result >= HOST_NOT_READY;
    switch (call) {
    case HOST_WRITE:
    case HOST_SEND:
    case SYS_pwrite64: return result <= args[1].number;
    case HOST_RECEIVE: return is_message(args, result, written);
    case HOST_TAKE_SIGNAL:
        return !result || (result == sizeof(HostSignal) && word_at(written) > 0 && word_at(written) < NSIG);
    case HOST_HEAR_CHILD: return !result || result == args[0].number;
    case HOST_FIND_MAPPING: return memchr(written + offsetof(MappedFile, path), 0, PATH_MAX);
    case HOST_GET_DIRECTORY: return result && result <= args[0].number && !written[result - 1];
    case SYS_getsockname:
    case SYS_getpeername: return (uint32_t)word_at(written + args[1].number) <= args[1].number;
    case SYS_lseek:
    case SYS_times:
    case HOST_LABEL: return true;
    default: return result <= UINT32_MAX && fits_buffers(args, result);
    }
}
