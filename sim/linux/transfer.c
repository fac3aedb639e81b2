#include "sim/linux/transfer.h"

#include "sim/linux/proc_files.h"
#include "sim/linux/syscalls.h"
#include "exec/memory/watcher.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/time.h>

enum { MAX_PIECES = 1024, MAX_TRANSFER = 0x7fff0000 };

typedef struct Piece {
    uint32_t address, size;
} Piece;

static bool is_random_device(Call *call) {
    struct stat status;
    return call_file_status(call, 0, &status) == 0 && S_ISCHR(status.st_mode) &&
           (status.st_rdev == makedev(1, 8) || status.st_rdev == makedev(1, 9));
}

static int64_t wait_for_file(Call *call, bool writing) {
    struct timeval most = {0};
    socklen_t size = sizeof most;
    if (call->process->has_socket_timeouts && !call->again)
        host_call(call->host, SYS_getsockopt, call_descriptor(call, 0), arg_number(SOL_SOCKET),
                  arg_number(writing ? SO_SNDTIMEO : SO_RCVTIMEO), arg_out(&most, sizeof most),
                  arg_out(&size, sizeof size));
    if (timerisset(&most)) call_wait_at_most(call, MIN(most.tv_sec, INT32_MAX) * NANOSECONDS + most.tv_usec * 1000);
    int64_t left = call_time_left(call);
    return left ? call_block(call, WAIT_FILE, left == NEVER ? INTERRUPT_MAY_RESTART : INTERRUPT_FAILS) : -EAGAIN;
}

int64_t transfer_conclude(Call *call, int64_t result, bool writing, bool raises_signal) {
    uint32_t done = call->task->wait.progress;
    if (result == HOST_NOT_READY) result = wait_for_file(call, writing);
    if (result == -EPIPE && raises_signal)
        signal_send(call->machine, &(PendingSignal){{SIGPIPE, 0, SI_USER, {call->process->id}}, call->task->id});
    return result == CALL_BLOCKED || done == 0 ? result : done;
}

static int64_t read_stream(Call *call, char *buffer, int64_t size) {
    if ((call->machine->options.deterministic || call->machine->options.seeded) && is_random_device(call))
        return machine_random(call->machine, buffer, size);
    int64_t result = host_call(call->host, HOST_READ, arg_number(call_int(call, 0)), arg_filled(buffer, size));
    return transfer_conclude(call, result, false, false);
}

static int64_t write_stream(Call *call, const char *buffer, int64_t size) {
    uint32_t *done = &call->task->wait.progress;
    int64_t result;
    if (proc_file_write(call, buffer, size, &result)) return result;
    do {
        result = host_call(call->host, HOST_WRITE, arg_number(call_int(call, 0)), arg_in(buffer + *done, size - *done));
        if (result > 0) *done += result;
    } while (result > 0 && *done < size);
    return transfer_conclude(call, result, true, true);
}

// The details are the position, or NULL for the file's own.
static int64_t move_bytes(Call *call, const Transfer *transfer, char *buffer, int64_t size) {
    const int64_t *position = transfer->details;
    if (!position) return transfer->writing ? write_stream(call, buffer, size) : read_stream(call, buffer, size);
    return host_call(call->host, transfer->writing ? SYS_pwrite64 : SYS_pread64, call_descriptor(call, 0),
                     transfer->writing ? arg_in(buffer, size) : arg_filled(buffer, size), arg_number(size),
                     arg_number(*position));
}

static void copy_pieces(Call *call, const Piece *piece, char *buffer, int64_t size, Access access) {
    for (; size > 0; piece++) {
        uint32_t count = piece->size < size ? piece->size : size;
        if (access == ACCESS_READ)
            guest_read(call, piece->address, buffer, count);
        else
            guest_write(call, piece->address, buffer, count);
        buffer += count;
        size -= count;
    }
}

// Linux goes as far as the first byte that it may not touch.
static uint32_t usable_bytes(Call *call, Piece piece, Access access) {
    uint64_t end = piece.address;
    while (end < MIN((uint64_t)piece.address + piece.size, UINT32_MAX) &&
           memory_permissions(call->machine->memory, end) & access)
        end = page_ceiling(end + 1);
    return MIN(end - piece.address, (uint64_t)piece.size);
}

// Several pieces go through one buffer, so that the host sees a single call.
static int64_t carry_out(Call *call, const Transfer *transfer, Piece *pieces, unsigned piece_count) {
    Access access = transfer->writing ? ACCESS_READ : ACCESS_WRITE;
    const uint32_t *done = &call->task->wait.progress;
    char *span = "";
    int64_t total = 0;
    // Pieces that overlap could otherwise ask for a buffer far larger than all of the guest's memory.
    int64_t most = (int64_t)MIN(call->machine->options.max_memory, (uint64_t)MAX_TRANSFER);
    unsigned count = 0;
    for (unsigned i = 0; i < piece_count; i++) {
        Piece piece = pieces[i];
        if (piece.size > INT32_MAX) return -EINVAL;
        if (piece.size > most - total) piece.size = most - total;
        if (piece.size == 0) continue;
        if (!guest_room(call, piece.address, piece.size, access)) {
            piece.size = usable_bytes(call, piece, access);
            most = total + piece.size;
            if (most == 0) return -EFAULT;
            if (piece.size == 0) continue;
        }
        if (!(span = guest_room(call, piece.address, piece.size, access))) return -EFAULT;
        pieces[count++] = piece;
        total += piece.size;
    }
    if (*done > total) return *done; // another thread has shortened the pieces
    if (count <= 1) {
        int64_t moved = transfer->move(call, transfer, span, total);
        if (count && !transfer->writing)
            memory_announce_write(call->machine->memory, pieces->address, MIN(MAX(moved, (int64_t)*done), total));
        return moved;
    }
    char *buffer = malloc(total);
    if (!buffer) return -ENOMEM;
    copy_pieces(call, pieces, buffer, transfer->writing ? total : *done, ACCESS_READ);
    int64_t result = transfer->move(call, transfer, buffer, total);
    if (!transfer->writing) copy_pieces(call, pieces, buffer, MIN(MAX(result, (int64_t)*done), total), ACCESS_WRITE);
    free(buffer);
    return result;
}

int64_t transfer_buffer(Call *call, const Transfer *transfer, uint32_t address, uint32_t size) {
    return carry_out(call, transfer, &(Piece){address, size}, 1);
}

int64_t transfer_vector(Call *call, const Transfer *transfer, uint32_t address, uint32_t count) {
    Piece pieces[MAX_PIECES];
    if (count > MAX_PIECES) return -EINVAL;
    TRY(guest_read(call, address, pieces, count * sizeof *pieces));
    return carry_out(call, transfer, pieces, count);
}

enum { READING = 0, WRITING = 1, VECTORED = 2, POSITIONED = 4 };

static int64_t transfer(Call *call, unsigned how) {
    int64_t position = call_wide(call, how & VECTORED ? 3 : 4);
    Transfer transfer = {how & WRITING, move_bytes, how & POSITIONED ? &position : NULL};
    return (how & VECTORED ? transfer_vector : transfer_buffer)(call, &transfer, call->arg[1], call->arg[2]);
}

int64_t sys_read(Call *call) { return transfer(call, READING); }
int64_t sys_write(Call *call) { return transfer(call, WRITING); }
int64_t sys_readv(Call *call) { return transfer(call, READING | VECTORED); }
int64_t sys_writev(Call *call) { return transfer(call, WRITING | VECTORED); }
int64_t sys_pread64(Call *call) { return transfer(call, READING | POSITIONED); }
int64_t sys_pwrite64(Call *call) { return transfer(call, WRITING | POSITIONED); }
int64_t sys_preadv(Call *call) { return transfer(call, READING | VECTORED | POSITIONED); }
int64_t sys_pwritev(Call *call) { return transfer(call, WRITING | VECTORED | POSITIONED); }

// Here a position of -1 means the file's own.
static int64_t transfer_with_flags(Call *call, unsigned how) {
    if (call->arg[5]) return -EOPNOTSUPP;
    return transfer(call, how | VECTORED | (call_wide(call, 3) == -1 ? 0 : POSITIONED));
}

int64_t sys_preadv2(Call *call) { return transfer_with_flags(call, READING); }
int64_t sys_pwritev2(Call *call) { return transfer_with_flags(call, WRITING); }

// An optional 64-bit offset that the host updates in place.
static int offset_argument(Call *call, unsigned index, HostArg *argument) {
    *argument = arg_number(0);
    if (!call->arg[index]) return 0;
    *argument = arg_out(guest_span(call, call->arg[index], sizeof(int64_t), ACCESS_WRITE), sizeof(int64_t));
    return argument->data ? 0 : -EFAULT;
}

int64_t sys_copy_file_range(Call *call) {
    HostArg from, to;
    TRY(offset_argument(call, 1, &from));
    TRY(offset_argument(call, 3, &to));
    return host_call(call->host, SYS_copy_file_range, call_descriptor(call, 0), from, call_descriptor(call, 2), to,
                     arg_number(call->arg[4]), arg_number(call->arg[5]));
}

// A piece at a time, so that the writing can wait like any other. Once it has sent something, it waits no more.
int64_t sys_sendfile64(Call *call) {
    char buffer[LINUX_PAGE];
    HostArg source = call_descriptor(call, 1);
    int64_t position = 0, sent = 0, count, wanted = MIN(call->arg[3], (uint32_t)MAX_TRANSFER);
    if (call->arg[2])
        TRY(guest_read(call, call->arg[2], &position, sizeof position));
    else
        position = host_call(call->host, SYS_lseek, source, arg_number(0), arg_number(SEEK_CUR));
    if (position < 0) return position == -EBADF ? -EBADF : -EINVAL;
    do {
        count = MIN(wanted - sent, (int64_t)sizeof buffer);
        count = host_call(call->host, SYS_pread64, source, arg_filled(buffer, count), arg_number(count),
                          arg_number(position + sent));
        if (count > 0 || (count == 0 && wanted == 0))
            count = host_call(call->host, HOST_WRITE, arg_number(call_int(call, 0)), arg_in(buffer, count));
        if (count > 0) sent += count;
    } while (count > 0 && sent < wanted);
    if (!sent) return transfer_conclude(call, count == -ESPIPE ? -EINVAL : count, true, true);
    position += sent;
    if (call->arg[2]) return guest_write(call, call->arg[2], &position, sizeof position) ?: sent;
    host_call(call->host, SYS_lseek, source, arg_number(position), arg_number(SEEK_SET));
    return sent;
}
