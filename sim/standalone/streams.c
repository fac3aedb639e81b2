// The semihosting calls on open files and the console.
#include "sim/standalone/semihosting.h"

#include "exec/memory/watcher.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

static int64_t write_some(Request *request, int file, const void *bytes, int64_t count) {
    int64_t result = host_call(request->host, HOST_WRITE, arg_number(file), arg_in(bytes, count));
    if (result == -EPIPE) request->machine->os->receive(request->machine, &(HostSignal){.number = SIGPIPE});
    return result;
}

// Gives the number of bytes that were not moved. A read takes what there is; a write waits for room.
static int64_t transfer(Request *request, int file, uint32_t address, uint32_t size, bool writing) {
    uint32_t *done = &request->progress->bytes;
    if ((uint64_t)address + size > 1ULL << 32) return -EFAULT;
    if (size == 0) OR_FAIL(host_call(request->host, HOST_CLOSE_ON_EXEC, arg_number(file), arg_number(-1)));
    while (*done < size) {
        void *span;
        int64_t room =
            request_span(request, address + *done, size - *done, writing ? ACCESS_READ : ACCESS_WRITE, &span);
        int64_t count = room < 0  ? room
                        : writing ? write_some(request, file, span, room)
                                  : host_call(request->host, HOST_READ, arg_number(file), arg_filled(span, room));
        if (count == REQUEST_MISSED || (count == REQUEST_BLOCKED && writing) || (count < 0 && !*done)) return count;
        if (count <= 0) break;
        if (!writing) memory_announce_write(request->machine->memory, address + *done, count);
        *done += count;
        if (!writing && count < room) break;
    }
    return size - *done;
}

int64_t semihost_write(Request *request) {
    return transfer(request, (int)request->arg[0], request->arg[1], request->arg[2], true);
}

int64_t semihost_read(Request *request) {
    return transfer(request, (int)request->arg[0], request->arg[1], request->arg[2], false);
}

int64_t semihost_writec(Request *request) { return transfer(request, STDOUT_FILENO, request->arg[0], 1, true); }

int64_t semihost_writecreg(Request *request) {
    return write_some(request, STDOUT_FILENO, &(char){(char)request->arg[0]}, 1);
}

// It writes as it goes, so that a long string need not be in the TLB all at once.
int64_t semihost_write0(Request *request) {
    for (uint32_t *done = &request->progress->bytes;;) {
        uint32_t at = request->arg[0] + *done;
        void *span;
        int64_t count = request_span(request, at, PAGE_BYTES - at % PAGE_BYTES, ACCESS_READ, &span);
        OR_FAIL(count);
        size_t length = strnlen(span, count);
        if (length == 0) return 0;
        OR_FAIL(count = write_some(request, STDOUT_FILENO, span, (int64_t)length));
        *done += count;
    }
}

int64_t semihost_readc(Request *request) {
    uint8_t byte;
    int64_t count = host_call(request->host, HOST_READ, arg_number(STDIN_FILENO), arg_filled(&byte, 1));
    return count < 0 ? count : count ? byte : UINT32_MAX;
}

int64_t semihost_close(Request *request) {
    return request->arg[0] <= STDERR_FILENO ? 0 : host_call(request->host, HOST_CLOSE, arg_number(request->arg[0]));
}

int64_t semihost_istty(Request *request) {
    struct termios settings = {0};
    int64_t result = host_call(request->host, SYS_ioctl, arg_descriptor((int)request->arg[0]), arg_number(TCGETS),
                               arg_out(&settings, sizeof settings));
    return result == -EBADF ? result : result == 0;
}

static int64_t seek(Request *request, int32_t offset, int whence) {
    return host_call(request->host, SYS_lseek, arg_descriptor((int)request->arg[0]), arg_number(offset),
                     arg_number(whence));
}

int64_t semihost_seek(Request *request) { return seek(request, (int32_t)request->arg[1], SEEK_SET); }

int64_t semihost_ftell(Request *request) {
    int64_t position = seek(request, 0, SEEK_CUR);
    return position > INT32_MAX ? -EOVERFLOW : position;
}

int64_t semihost_ftruncate(Request *request) {
    int64_t length = (int64_t)((uint64_t)request->arg[2] << 32 | request->arg[1]);
    return host_call(request->host, SYS_ftruncate, arg_descriptor((int)request->arg[0]), arg_number(length));
}
