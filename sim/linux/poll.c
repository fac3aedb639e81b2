// Waiting for several files.
#include "sim/linux/syscalls.h"

#include <poll.h>
#include <stdlib.h>

enum { SELECT_FILES = 1024, SELECT_SETS = 3 };

// Gives `ready`, or waits if that is 0 and there is time. What is left of the time is written back.
static int64_t finish_or_wait(Call *call, int64_t ready, bool has_files, uint32_t timeout) {
    int64_t left = call_time_left(call);
    if (ready == 0 && left > 0) ready = call_block(call, has_files ? WAIT_FILE : WAIT_OUTSIDE, INTERRUPT_FAILS);
    if (timeout && ready != CALL_BLOCKED) guest_write_time(call, timeout, left);
    return ready;
}

int64_t sys_ppoll(Call *call) {
    if (call->arg[1] > host_max_open_files(call->host)) return -EINVAL;
    int64_t size = (int64_t)(call->arg[1] * sizeof(struct pollfd));
    TRY(call_set_deadline(call, call->arg[2], DURATION));
    TRY(call_set_temporary_mask(call, call->arg[3], call->arg[4]));
    struct pollfd *files = malloc(size + 1); // the guest's may be misaligned
    if (!files) return -ENOMEM;
    int64_t ready =
        guest_read(call, call->arg[0], files, size) ?: host_call(call->host, HOST_POLL, arg_out(files, size));
    if (ready >= 0) ready = guest_write(call, call->arg[0], files, size) ?: ready;
    free(files);
    TRY(ready);
    return finish_or_wait(call, ready, size > 0, call->arg[2]);
}

typedef uint32_t FileSet[SELECT_FILES / 32];

// Gives the number of bits that it sets in `ready`, and in *asked whether any is set in `wanted`.
static int64_t select_now(Call *call, unsigned count, FileSet wanted[SELECT_SETS], FileSet ready[SELECT_SETS],
                          bool *asked) {
    static const short events[SELECT_SETS] = {POLLIN, POLLOUT, POLLPRI};
    static const short answers[SELECT_SETS] = {POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI};
    struct pollfd files[SELECT_FILES], *end = files;
    for (unsigned number = 0; number < count; number++) {
        *end = (struct pollfd){.fd = (int)number};
        for (unsigned set = 0; set < SELECT_SETS; set++)
            if (wanted[set][number / 32] >> number % 32 & 1) end->events = (short)(end->events | events[set]);
        if (end->events) end++;
    }
    *asked = end > files;
    TRY(host_call(call->host, HOST_POLL, arg_out(files, (char *)end - (char *)files)));
    int64_t total = 0;
    for (const struct pollfd *file = files; file < end; file++) {
        if (file->revents & POLLNVAL) return -EBADF;
        for (unsigned set = 0; set < SELECT_SETS; set++) {
            if (!(file->events & events[set]) || !(file->revents & answers[set])) continue;
            ready[set][file->fd / 32] |= 1u << file->fd % 32;
            total++;
        }
    }
    return total;
}

int64_t sys_pselect6(Call *call) {
    if (call_int(call, 0) < 0) return -EINVAL;
    unsigned count = call->arg[0] < SELECT_FILES ? call->arg[0] : SELECT_FILES, size = (count + 31) / 32 * 4;
    uint32_t mask[2] = {0};
    FileSet wanted[SELECT_SETS] = {0}, ready[SELECT_SETS] = {0};
    if (call->arg[5]) TRY(guest_read(call, call->arg[5], mask, sizeof mask));
    TRY(call_set_deadline(call, call->arg[4], DURATION));
    TRY(call_set_temporary_mask(call, mask[0], mask[1]));
    for (unsigned set = 0; set < SELECT_SETS; set++)
        if (call->arg[1 + set]) TRY(guest_read(call, call->arg[1 + set], wanted[set], size));
    bool asked;
    int64_t total = select_now(call, count, wanted, ready, &asked);
    total = finish_or_wait(call, total, asked, call->arg[4]);
    TRY(total);
    for (unsigned set = 0; set < SELECT_SETS; set++)
        if (call->arg[1 + set]) TRY(guest_write(call, call->arg[1 + set], ready[set], size));
    return total;
}
