// Waiting for several files.
#include "sim/linux/syscalls.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>

enum { SELECT_SETS = 3 };
static const short set_events[SELECT_SETS] = {POLLIN, POLLOUT, POLLPRI};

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

typedef uint32_t FileSet[MAX_OPEN_FILES / 32];

// Gives the number of files that it lists.
static size_t list_wanted(unsigned count, FileSet sets[SELECT_SETS], struct pollfd *files) {
    struct pollfd *end = files;
    for (unsigned number = 0; number < count; number++) {
        *end = (struct pollfd){.fd = (int)number};
        for (unsigned set = 0; set < SELECT_SETS; set++)
            if (sets[set][number / 32] >> number % 32 & 1) end->events = (short)(end->events | set_events[set]);
        if (end->events) end++;
    }
    return end - files;
}

// Gives the number of bits that it sets.
static int64_t mark_ready(const struct pollfd *files, size_t count, FileSet sets[SELECT_SETS]) {
    static const short answers[SELECT_SETS] = {POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI};
    int64_t total = 0;
    for (const struct pollfd *file = files; file < files + count; file++) {
        if (file->revents & POLLNVAL) return -EBADF;
        for (unsigned set = 0; set < SELECT_SETS; set++) {
            if (!(file->events & set_events[set]) || !(file->revents & answers[set])) continue;
            sets[set][file->fd / 32] |= 1u << file->fd % 32;
            total++;
        }
    }
    return total;
}

// Linux looks only as far as the process has ever had descriptors, so a count may be larger than the sets.
static unsigned count_to_select(Call *call) {
    enum { USUAL_SET = 1024 };
    unsigned count = MIN(call->arg[0], host_max_open_files(call->host));
    while (count > USUAL_SET && host_call(call->host, HOST_CLOSE_ON_EXEC, arg_number(count - 1), arg_number(-1)) < 0)
        count--;
    return count;
}

int64_t sys_pselect6(Call *call) {
    if (call_int(call, 0) < 0) return -EINVAL;
    unsigned count = count_to_select(call), size = (count + 31) / 32 * 4;
    uint32_t mask[2] = {0};
    FileSet sets[SELECT_SETS];
    if (call->arg[5]) TRY(guest_read(call, call->arg[5], mask, sizeof mask));
    TRY(call_set_deadline(call, call->arg[4], DURATION));
    TRY(call_set_temporary_mask(call, mask[0], mask[1]));
    for (unsigned set = 0; set < SELECT_SETS; set++) {
        memset(sets[set], 0, size);
        if (call->arg[1 + set]) TRY(guest_read(call, call->arg[1 + set], sets[set], size));
    }
    struct pollfd *files = malloc((count + 1) * sizeof *files);
    if (!files) return -ENOMEM;
    size_t asked = list_wanted(count, sets, files);
    for (unsigned set = 0; set < SELECT_SETS; set++) memset(sets[set], 0, size);
    int64_t total = host_call(call->host, HOST_POLL, arg_out(files, (int64_t)(asked * sizeof *files)));
    if (total >= 0) total = mark_ready(files, asked, sets);
    free(files);
    total = finish_or_wait(call, total, asked, call->arg[4]);
    TRY(total);
    for (unsigned set = 0; set < SELECT_SETS; set++)
        if (call->arg[1 + set]) TRY(guest_write(call, call->arg[1 + set], sets[set], size));
    return total;
}
