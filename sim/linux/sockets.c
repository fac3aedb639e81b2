// Pairs of local sockets. They have no addresses.
#include "sim/linux/syscalls.h"

#include "sim/linux/transfer.h"

#include <sys/param.h>
#include <sys/socket.h>
#include <sys/time.h>

int64_t sys_socketpair(Call *call) {
    int numbers[2];
    if (call->arg[0] != AF_UNIX) return -EAFNOSUPPORT;
    if (call->arg[2] && call->arg[2] != PF_UNIX) return -EPROTONOSUPPORT;
    if (!guest_span(call, call->arg[3], sizeof numbers, ACCESS_WRITE)) return -EFAULT;
    TRY(host_call(call->host, HOST_SOCKET_PAIR, arg_out(numbers, sizeof numbers), arg_number(call_int(call, 1))));
    return guest_write(call, call->arg[3], numbers, sizeof numbers);
}

// Options.

static int64_t get_option(Call *call, int name, void *value, socklen_t size) {
    return host_call(call->host, SYS_getsockopt, call_descriptor(call, 0), arg_number(SOL_SOCKET), arg_number(name),
                     arg_out(value, size), arg_out(&size, sizeof size));
}

static int64_t set_option(Call *call, int name, const void *value, socklen_t size) {
    return host_call(call->host, SYS_setsockopt, call_descriptor(call, 0), arg_number(SOL_SOCKET), arg_number(name),
                     arg_in(value, size), arg_number(size));
}

// Gives the size of the call's option as the guest has it.
static int64_t option_bytes(Call *call) {
    if (call->arg[1] != SOL_SOCKET) return -EOPNOTSUPP;
    switch (call->arg[2]) {
    case SO_TYPE:
    case SO_DOMAIN:
    case SO_PROTOCOL:
    case SO_ERROR:
    case SO_ACCEPTCONN:
    case SO_REUSEADDR:
    case SO_KEEPALIVE:
    case SO_OOBINLINE:
    case SO_SNDBUF:
    case SO_RCVBUF:
    case SO_SNDLOWAT:
    case SO_RCVLOWAT: return sizeof(int32_t);
    case SO_LINGER:
    case SO_RCVTIMEO_OLD:
    case SO_SNDTIMEO_OLD: return 2 * sizeof(int32_t);
    case SO_RCVTIMEO_NEW:
    case SO_SNDTIMEO_NEW: return 2 * sizeof(int64_t);
    case SO_PEERCRED: return sizeof(struct ucred);
    default: return call_unsupported(call, "option", call->arg[2], -ENOPROTOOPT);
    }
}

static bool is_narrow_timeout(int name) { return name == SO_RCVTIMEO_OLD || name == SO_SNDTIMEO_OLD; }

typedef union OptionValue {
    int32_t narrow[4];
    struct timeval time;
    struct ucred peer;
} OptionValue;

int64_t sys_setsockopt(Call *call) {
    OptionValue value = {0};
    int name = call_int(call, 2);
    int64_t size = option_bytes(call);
    TRY(size);
    if (call_int(call, 4) < size) return -EINVAL;
    TRY(guest_read(call, call->arg[3], &value, size));
    if (is_narrow_timeout(name)) value.time = (struct timeval){value.narrow[0], value.narrow[1]};
    if (size == sizeof value.time) value.time.tv_usec = (int32_t)value.time.tv_usec; // the rest is padding
    call->process->has_socket_timeouts |= is_narrow_timeout(name) || size == sizeof value.time;
    return set_option(call, name, &value, is_narrow_timeout(name) ? sizeof value.time : (size_t)size);
}

// Writes as much as the length at `length_address` allows, and gives that count.
static int64_t write_within(Call *call, uint32_t address, uint32_t length_address, const void *value, int64_t size) {
    int32_t room;
    TRY(guest_read(call, length_address, &room, sizeof room));
    if (room < 0) return -EINVAL;
    return guest_write(call, address, value, MIN(room, size)) ?: MIN(room, size);
}

int64_t sys_getsockopt(Call *call) {
    OptionValue value = {0};
    int name = call_int(call, 2);
    int64_t size = option_bytes(call);
    TRY(size);
    TRY(get_option(call, name, &value, sizeof value));
    if (is_narrow_timeout(name)) value.narrow[1] = (int32_t)value.time.tv_usec;
    if (name == SO_PEERCRED) value.peer.pid = process_id_from_host(call->machine, value.peer.pid);
    TRY(size = write_within(call, call->arg[3], call->arg[4], &value, size));
    return guest_write(call, call->arg[4], &(int32_t){(int32_t)size}, sizeof(int32_t));
}

static int64_t get_name(Call *call, long number) {
    struct sockaddr_storage name = {0};
    socklen_t size = sizeof name;
    TRY(host_call(call->host, number, call_descriptor(call, 0), arg_out(&name, size), arg_out(&size, sizeof size)));
    TRY(write_within(call, call->arg[1], call->arg[2], &name, size));
    return guest_write(call, call->arg[2], &size, sizeof size);
}

int64_t sys_getsockname(Call *call) { return get_name(call, SYS_getsockname); }
int64_t sys_getpeername(Call *call) { return get_name(call, SYS_getpeername); }

// Messages.

typedef struct MessageHeader {
    uint32_t name, name_bytes, pieces, piece_count, control, control_bytes, flags;
} MessageHeader;

typedef struct ControlHeader {
    uint32_t bytes;
    int32_t level, type;
} ControlHeader;

typedef struct Message {
    uint32_t flags;
    unsigned file_room; // for receiving
    Received extras;
} Message;

// Descriptors go with the first byte.
static int64_t send_bytes(Call *call, const Transfer *transfer, char *buffer, int64_t size) {
    const Message *message = transfer->details;
    uint32_t *done = &call->task->wait.progress;
    int64_t result;
    do {
        result = host_call(call->host, HOST_SEND, call_descriptor(call, 0), arg_in(buffer + *done, size - *done),
                           arg_number(message->flags),
                           arg_in(message->extras.files, *done ? 0 : message->extras.file_count * 4LL));
        if (result > 0) *done += result;
    } while (result > 0 && *done < size);
    return transfer_conclude(call, result, true, !(message->flags & MSG_NOSIGNAL));
}

static int64_t receive_bytes(Call *call, const Transfer *transfer, char *buffer, int64_t size) {
    Message *message = transfer->details;
    uint32_t *done = &call->task->wait.progress;
    int type = 0;
    if (message->flags & MSG_WAITALL && !(message->flags & MSG_PEEK)) get_option(call, SO_TYPE, &type, sizeof type);
    int64_t result, extra_bytes = offsetof(Received, files) + message->file_room * 4LL;
    do {
        result = host_call(call->host, HOST_RECEIVE, call_descriptor(call, 0), arg_filled(buffer + *done, size - *done),
                           arg_number(message->flags), arg_out(&message->extras, extra_bytes));
        if (result > 0 && type == SOCK_STREAM) *done += result;
    } while (result > 0 && type == SOCK_STREAM && *done < size && !message->extras.file_count);
    return transfer_conclude(call, result, false, false);
}

int64_t sys_sendto(Call *call) {
    Message message = {.flags = call->arg[3]};
    if (call->arg[4] && call->arg[5]) return -EISCONN;
    return transfer_buffer(call, &(Transfer){true, send_bytes, &message}, call->arg[1], call->arg[2]);
}

int64_t sys_recvfrom(Call *call) {
    Message message = {.flags = call->arg[3]};
    int64_t size = transfer_buffer(call, &(Transfer){false, receive_bytes, &message}, call->arg[1], call->arg[2]);
    if (size >= 0 && call->arg[4]) TRY(guest_write(call, call->arg[5], &(uint32_t){0}, sizeof(uint32_t)));
    return size;
}

static int64_t read_control(Call *call, const MessageHeader *header, Received *extras) {
    ControlHeader control;
    for (uint64_t at = 0; at + sizeof control <= header->control_bytes; at += roundup(control.bytes, 4)) {
        TRY(guest_read(call, header->control + at, &control, sizeof control));
        if (control.bytes < sizeof control || control.bytes > header->control_bytes - at) return -EINVAL;
        if (control.level != SOL_SOCKET) continue;
        if (control.type != SCM_RIGHTS) return call_unsupported(call, "control message", control.type, -EINVAL);
        size_t count = (control.bytes - sizeof control) / sizeof *extras->files;
        if (count + extras->file_count > MAX_PASSED_FILES) return -EINVAL;
        TRY(guest_read(call, header->control + at + sizeof control, extras->files + extras->file_count,
                       count * sizeof *extras->files));
        extras->file_count += (int32_t)count;
    }
    return 0;
}

int64_t sys_sendmsg(Call *call) {
    enum { MAX_CONTROL_BYTES = 128 << 10 };
    Message message = {.flags = call->arg[2]};
    MessageHeader header;
    TRY(guest_read(call, call->arg[1], &header, sizeof header));
    if (header.name && header.name_bytes) return -EISCONN;
    if (header.control_bytes > MAX_CONTROL_BYTES) return -ENOBUFS;
    TRY(read_control(call, &header, &message.extras));
    return transfer_vector(call, &(Transfer){true, send_bytes, &message}, header.pieces, header.piece_count);
}

int64_t sys_recvmsg(Call *call) {
    Message message = {.flags = call->arg[2]};
    MessageHeader header;
    TRY(guest_read(call, call->arg[1], &header, sizeof header));
    if (header.control && header.control_bytes > sizeof(ControlHeader))
        message.file_room = MIN((header.control_bytes - sizeof(ControlHeader)) / 4, (size_t)MAX_PASSED_FILES);
    int64_t size =
        transfer_vector(call, &(Transfer){false, receive_bytes, &message}, header.pieces, header.piece_count);
    TRY(size);
    uint32_t file_bytes = message.extras.file_count * 4;
    ControlHeader control = {sizeof control + file_bytes, SOL_SOCKET, SCM_RIGHTS};
    if (file_bytes) {
        TRY(guest_write(call, header.control, &control, sizeof control));
        TRY(guest_write(call, header.control + sizeof control, message.extras.files, file_bytes));
    }
    header.name_bytes = 0;
    header.control_bytes = file_bytes ? control.bytes : 0;
    header.flags = message.extras.flags;
    return guest_write(call, call->arg[1], &header, sizeof header) ?: size;
}
