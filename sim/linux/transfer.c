// Reading and writing.
#include "sim/linux/syscalls.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

enum { MAX_PIECES = 1024, MAX_TRANSFER = 0x7fff0000 };

typedef struct Piece {
    uint32_t address, size;
} Piece;

// One read or write. Several pieces of memory go through one buffer, so that the host sees a single call.
typedef struct Transfer {
    bool writing, positioned;
    int64_t position;
    unsigned piece_count;
    Piece pieces[MAX_PIECES];
} Transfer;

static bool is_random_device(Call *call) {
    struct stat status;
    return call_file_status(call, 0, &status) == 0 && S_ISCHR(status.st_mode) &&
           (status.st_rdev == makedev(1, 8) || status.st_rdev == makedev(1, 9));
}

static int64_t read_stream(Call *call, void *buffer, int64_t size) {
    if ((call->machine->options.deterministic || call->machine->options.seeded) && is_random_device(call))
        return machine_random(call->machine, buffer, size);
    int64_t result = host_call(call->host, HOST_READ, arg_number(call_int(call, 0)), arg_filled(buffer, size));
    return result == HOST_NOT_READY ? call_block(call, WAIT_FILE, INTERRUPT_MAY_RESTART) : result;
}

static int64_t write_stream(Call *call, const char *buffer, int64_t size) {
    uint32_t *done = &call->task->wait.progress;
    int64_t result;
    if (*done > size) return *done; // another thread has shortened the pieces
    do {
        result = host_call(call->host, HOST_WRITE, arg_number(call_int(call, 0)), arg_in(buffer + *done, size - *done));
        if (result > 0) *done += result;
    } while (result > 0 && *done < size);
    if (result == HOST_NOT_READY) result = call_block(call, WAIT_FILE, INTERRUPT_MAY_RESTART);
    if (result == -EPIPE)
        signal_send(call->machine, &(PendingSignal){{SIGPIPE, 0, SI_USER, {call->process->id}}, call->task->id});
    return result == CALL_BLOCKED || *done == 0 ? result : *done;
}

static int64_t move_bytes(Call *call, const Transfer *transfer, void *buffer, int64_t size) {
    if (!transfer->positioned)
        return transfer->writing ? write_stream(call, buffer, size) : read_stream(call, buffer, size);
    return host_call(call->host, transfer->writing ? SYS_pwrite64 : SYS_pread64, call_descriptor(call, 0),
                     transfer->writing ? arg_in(buffer, size) : arg_filled(buffer, size), arg_number(size),
                     arg_number(transfer->position));
}

static void copy_pieces(Call *call, const Transfer *transfer, char *buffer, int64_t size) {
    for (const Piece *piece = transfer->pieces; size > 0; piece++) {
        uint32_t count = piece->size < size ? piece->size : size;
        if (transfer->writing)
            guest_read(call, piece->address, buffer, count);
        else
            guest_write(call, piece->address, buffer, count);
        buffer += count;
        size -= count;
    }
}

static int64_t carry_out(Call *call, Transfer *transfer) {
    void *span = "";
    int64_t total = 0;
    // Pieces that overlap could otherwise ask for a buffer far larger than all of the guest's memory.
    int64_t most = (int64_t)MIN(call->machine->options.max_memory, (uint64_t)MAX_TRANSFER);
    unsigned count = 0;
    for (unsigned i = 0; i < transfer->piece_count; i++) {
        Piece piece = transfer->pieces[i];
        if (piece.size > INT32_MAX) return -EINVAL;
        if (piece.size > most - total) piece.size = most - total;
        if (piece.size == 0) continue;
        span = guest_span(call, piece.address, piece.size, transfer->writing ? ACCESS_READ : ACCESS_WRITE);
        if (!span) return -EFAULT;
        transfer->pieces[count++] = piece;
        total += piece.size;
    }
    if (count <= 1) return move_bytes(call, transfer, span, total);
    char *buffer = malloc(total);
    if (!buffer) return -ENOMEM;
    if (transfer->writing) copy_pieces(call, transfer, buffer, total);
    int64_t result = move_bytes(call, transfer, buffer, total);
    if (!transfer->writing) copy_pieces(call, transfer, buffer, result);
    free(buffer);
    return result;
}

enum { READING = 0, WRITING = 1, VECTORED = 2, POSITIONED = 4 };

static int64_t transfer(Call *call, unsigned how) {
    Transfer transfer;
    transfer.writing = how & WRITING;
    transfer.positioned = how & POSITIONED;
    transfer.position = call_wide(call, how & VECTORED ? 3 : 4);
    transfer.piece_count = how & VECTORED ? call->arg[2] : 1;
    if (transfer.piece_count > MAX_PIECES) return -EINVAL;
    if (how & VECTORED)
        TRY(guest_read(call, call->arg[1], transfer.pieces, transfer.piece_count * sizeof(Piece)));
    else
        transfer.pieces[0] = (Piece){call->arg[1], call->arg[2]};
    return carry_out(call, &transfer);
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

// A piece at a time, as the call allows, so that the writing can wait like any other.
int64_t sys_sendfile64(Call *call) {
    char buffer[LINUX_PAGE];
    HostArg source = call_descriptor(call, 1);
    int64_t position = 0, size = call->arg[3] < sizeof buffer ? call->arg[3] : sizeof buffer;
    if (call->arg[2])
        TRY(guest_read(call, call->arg[2], &position, sizeof position));
    else
        position = host_call(call->host, SYS_lseek, source, arg_number(0), arg_number(SEEK_CUR));
    size = host_call(call->host, SYS_pread64, source, arg_filled(buffer, size), arg_number(size),
                     arg_number(position < 0 ? 0 : position));
    if (size == -ESPIPE || (size >= 0 && position < 0)) return -EINVAL;
    TRY(size);
    int64_t sent = write_stream(call, buffer, size);
    TRY(sent);
    position += sent;
    if (call->arg[2]) return guest_write(call, call->arg[2], &position, sizeof position) ?: sent;
    host_call(call->host, SYS_lseek, source, arg_number(position), arg_number(SEEK_SET));
    return sent;
}
