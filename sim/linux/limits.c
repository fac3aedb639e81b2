// Resource limits. They are the guest's, and never bind the simulator.
#include "sim/linux/syscalls.h"

#include "sim/linux/stack.h"

#include <signal.h>
#include <sys/resource.h>

int64_t limit_get(Machine *machine, uint32_t resource, Limit *limit) {
    if (resource >= LIMIT_COUNT) return -EINVAL;
    *limit = process_of(machine)->limits[resource];
    if (limit_is_set(process_of(machine), resource)) return 0;
    TRY(host_call(machine->host, SYS_prlimit64, arg_number(0), arg_number(resource), arg_number(0),
                  arg_out(limit, sizeof *limit)));
    unsigned files = host_max_open_files(machine->host);
    if (resource == RLIMIT_NOFILE && limit->soft > files) limit->soft = files;
    if (resource == RLIMIT_NOFILE) limit->hard = limit->soft;
    return 0;
}

static int64_t set_limit(Call *call, uint32_t resource, Limit limit) {
    Limit old;
    TRY(limit_get(call->machine, resource, &old));
    if (limit.soft > limit.hard) return -EINVAL;
    if (limit.hard > old.hard) return -EPERM;
    host_call(call->host, HOST_LIMIT, arg_number(resource), arg_number((int64_t)limit.soft));
    call->process->limits[resource] = limit;
    call->process->limits_set |= 1u << resource;
    if (resource == RLIMIT_STACK) stack_follow_limit(call->machine);
    return 0;
}

// As in Linux, the soft limit moves on by a second each time that it is reached.
void enforce_processor_limit(Machine *machine) {
    if (!limit_is_set(process_of(machine), RLIMIT_CPU)) return;
    Limit *limit = &process_of(machine)->limits[RLIMIT_CPU];
    uint64_t seconds = machine_time(machine, CLOCK_KIND_BUSY) / NANOSECONDS;
    if (seconds < limit->soft) return;
    signal_send(machine, &(PendingSignal){.info = {seconds < limit->hard ? SIGXCPU : SIGKILL, 0, SI_KERNEL, {0}}});
    if (limit->soft < limit->hard) limit->soft++;
}

int64_t sys_prlimit64(Call *call) {
    if (call->arg[0] && call_int(call, 0) != process_id_of(call->process, call->task)) return -EPERM;
    Limit old, limit;
    TRY(limit_get(call->machine, call->arg[1], &old));
    if (call->arg[2]) TRY(guest_read(call, call->arg[2], &limit, sizeof limit) ?: set_limit(call, call->arg[1], limit));
    return call->arg[3] ? guest_write(call, call->arg[3], &old, sizeof old) : 0;
}

static uint32_t narrow_limit(uint64_t limit) { return limit < UINT32_MAX ? limit : UINT32_MAX; }
static uint64_t wide_limit(uint32_t limit) { return limit < UINT32_MAX ? limit : RLIM_INFINITY; }

int64_t sys_getrlimit(Call *call) {
    Limit limit;
    TRY(limit_get(call->machine, call->arg[0], &limit));
    uint32_t narrow[2] = {narrow_limit(limit.soft), narrow_limit(limit.hard)};
    return guest_write(call, call->arg[1], narrow, sizeof narrow);
}

int64_t sys_setrlimit(Call *call) {
    uint32_t narrow[2];
    TRY(guest_read(call, call->arg[1], narrow, sizeof narrow));
    return set_limit(call, call->arg[0], (Limit){wide_limit(narrow[0]), wide_limit(narrow[1])});
}
