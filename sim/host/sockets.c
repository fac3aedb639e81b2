#include "sim/host/sockets.h"

#include "sim/host/descriptors.h"
#include "sim/host/disk.h"

#include <fcntl.h>
#include <stddef.h>
#include <sys/socket.h>

typedef union Control {
    char bytes[CMSG_SPACE(MAX_PASSED_FILES * sizeof(int))];
    size_t alignment;
} Control;

int socket_pair(Host *host, int numbers[2], int type) {
    int ends[2];
    if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends) != 0) return -errno;
    return descriptor_add_pair(host, (Descriptor){.close_on_exec = type & SOCK_CLOEXEC, .socket = true}, ends, numbers);
}

static int64_t or_not_ready(Descriptor *socket, int64_t result, int flags, short events) {
    if (result != -EAGAIN || flags & MSG_DONTWAIT || fcntl(socket->host, F_GETFL) & O_NONBLOCK) return result;
    socket->watched = (short)(socket->watched | events);
    return HOST_NOT_READY;
}

// A descriptor arrives without its marks, so one that the sandbox only lends must not travel.
static int attach_files(Host *host, struct msghdr *message, const int32_t *numbers, size_t count) {
    message->msg_controllen = CMSG_SPACE(count * sizeof(int));
    struct cmsghdr *header = message->msg_control;
    *header = (struct cmsghdr){CMSG_LEN(count * sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    for (size_t i = 0; i < count; i++) {
        const Descriptor *file = descriptor_find(host, numbers[i]);
        if (!file) return -EBADF;
        if (file->foreign && host->sandbox) {
            host_notice(host, "the sandbox does not let the program pass on a file from outside its folder");
            return -EPERM;
        }
        memcpy(CMSG_DATA(header) + i * sizeof(int), &file->host, sizeof(int));
    }
    return 0;
}

int64_t socket_send(Host *host, Descriptor *socket, const HostArg *data, int flags, const HostArg *files) {
    Control control = {0};
    struct iovec piece = {data->data, data->number};
    struct msghdr message = {.msg_iov = &piece, .msg_iovlen = 1, .msg_control = &control};
    size_t count = files ? files->number / sizeof(int32_t) : 0;
    int error = count ? attach_files(host, &message, files->data, count) : 0;
    if (error) return error;
    int64_t result = or_errno(sendmsg(socket->host, &message, flags | MSG_DONTWAIT | MSG_NOSIGNAL));
    if (count && result >= 0) disk_note_passing(host->disk, 1);
    return or_not_ready(socket, result, flags, POLLOUT);
}

static void take_files(Host *host, struct msghdr *message, int flags, Received *received) {
    for (struct cmsghdr *header = CMSG_FIRSTHDR(message); header; header = CMSG_NXTHDR(message, header)) {
        if (header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_RIGHTS) continue;
        for (size_t at = 0; CMSG_LEN(at) < header->cmsg_len; at += sizeof(int)) {
            Descriptor file = {.close_on_exec = flags & MSG_CMSG_CLOEXEC};
            memcpy(&file.host, CMSG_DATA(header) + at, sizeof(int));
            int number = descriptor_add(host, file, 0);
            if (number >= 0)
                received->files[received->file_count++] = number;
            else
                received->flags |= MSG_CTRUNC;
        }
        if (!(flags & MSG_PEEK)) disk_note_passing(host->disk, -1);
    }
}

int64_t socket_receive(Host *host, Descriptor *socket, const HostArg *data, int flags, const HostArg *extras) {
    Control control;
    struct iovec piece = {data->data, data->number};
    size_t room = socket->foreign ? 0 : extras->number - offsetof(Received, files);
    struct msghdr message = {
        .msg_iov = &piece, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = room ? CMSG_LEN(room) : 0};
    int64_t result = or_errno(recvmsg(socket->host, &message, flags | MSG_DONTWAIT | MSG_CMSG_CLOEXEC));
    Received *received = extras->data;
    received->flags = (message.msg_flags & ~MSG_CMSG_CLOEXEC) | (flags & MSG_CMSG_CLOEXEC);
    received->file_count = 0;
    if (result >= 0) take_files(host, &message, flags, received);
    return or_not_ready(socket, result, flags, POLLIN);
}
