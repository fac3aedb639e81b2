// What the process can learn about the system, and its share of it.
#include "sim/linux/syscalls.h"

#include "sim/linux/options.h"

#include <linux/membarrier.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

enum { NANOSECONDS_PER_TICK = NANOSECONDS / CLOCK_TICKS };

int64_t sys_succeed(Call *call) {
    (void)call;
    return 0;
}

int64_t sys_uname(Call *call) {
    struct utsname name = {"Linux", "hexsim", "6.1.0", "#1", "", "(none)"};
    if (!call->machine->options.deterministic) TRY(host_call(call->host, SYS_uname, arg_out(&name, sizeof name)));
    const char *release = linux_options(call->machine)->release;
    if (release) strncpy(name.release, release, sizeof name.release - 1);
    strncpy(name.machine, "hexagon", sizeof name.machine);
    return guest_write(call, call->arg[0], &name, sizeof name);
}

int64_t sys_sysinfo(Call *call) {
    enum { MEMORY_PAGES = LINUX_PAGE_COUNT / 2 }; // so that its size in bytes fits 32 bits
    struct {
        uint32_t uptime, loads[3], total, free, shared, buffers, swap[2], processes, high[2], unit, padding[2];
    } info = {.uptime = machine_time(call->machine, CLOCK_KIND_STEADY) / NANOSECONDS,
              .total = MEMORY_PAGES,
              .free = MEMORY_PAGES,
              .processes = 1,
              .unit = LINUX_PAGE};
    return guest_write(call, call->arg[0], &info, sizeof info);
}

int64_t sys_getrandom(Call *call) {
    enum { KNOWN_FLAGS = 7 };
    if (call->arg[2] & ~KNOWN_FLAGS) return -EINVAL;
    void *bytes = guest_span(call, call->arg[0], call->arg[1], ACCESS_WRITE);
    return bytes ? machine_random(call->machine, bytes, call->arg[1]) : -EFAULT;
}

enum { USAGE_FIELDS = 18 };

int guest_write_usage(Call *call, uint32_t address, const struct rusage *usage) {
    int64_t wide[USAGE_FIELDS];
    uint32_t narrow[USAGE_FIELDS] = {0};
    memcpy(wide, usage, sizeof wide);
    for (unsigned i = 0; !call->machine->options.deterministic && i < USAGE_FIELDS; i++) narrow[i] = wide[i];
    return guest_write(call, address, narrow, sizeof narrow);
}

int64_t sys_getrusage(Call *call) {
    struct rusage usage;
    TRY(host_call(call->host, SYS_getrusage, arg_number(call_int(call, 0)), arg_out(&usage, sizeof usage)));
    TRY(guest_write_usage(call, call->arg[1], &usage));
    if (!call->machine->options.deterministic || call_int(call, 0) == RUSAGE_CHILDREN) return 0;
    int64_t busy = machine_time(call->machine, CLOCK_KIND_BUSY);
    uint32_t user_time[2] = {busy / NANOSECONDS, busy % NANOSECONDS / 1000};
    return guest_write(call, call->arg[1], user_time, sizeof user_time);
}

int64_t sys_times(Call *call) {
    int64_t host[4] = {0};
    if (!call->machine->options.deterministic) host_call(call->host, SYS_times, arg_out(host, sizeof host));
    uint32_t ticks[4] = {machine_time(call->machine, CLOCK_KIND_BUSY) / NANOSECONDS_PER_TICK, 0, host[2], host[3]};
    if (call->arg[0]) TRY(guest_write(call, call->arg[0], ticks, sizeof ticks));
    return machine_time(call->machine, CLOCK_KIND_STEADY) / NANOSECONDS_PER_TICK & INT32_MAX;
}

// The thread that the first argument names. One of another process has nothing that could be read or set, and gets
// `stranger`.
static int64_t find_task(Call *call, Task *stranger, Task **task) {
    int32_t id = call_int(call, 0);
    Thread *thread = id ? thread_with_id(call->machine, id) : call->thread;
    *task = thread ? task_of(thread) : stranger;
    if (id < 0) return -ESRCH;
    return thread ? 0 : host_call(call->host, SYS_getpgid, arg_number(process_id_to_host(call->machine, id)));
}

int64_t sys_sched_getaffinity(Call *call) {
    Task stranger = {0}, *task;
    if (call->arg[1] < sizeof(uint32_t) || call->arg[1] % sizeof(uint32_t)) return -EINVAL;
    TRY(find_task(call, &stranger, &task));
    uint32_t processors = ALL_PROCESSORS & ~task->barred_processors;
    return guest_write(call, call->arg[2], &processors, sizeof processors) ?: (int)sizeof processors;
}

int64_t sys_sched_setaffinity(Call *call) {
    Task stranger, *task;
    uint8_t processors = 0;
    TRY(guest_read(call, call->arg[2], &processors, call->arg[1] ? sizeof processors : 0));
    TRY(find_task(call, &stranger, &task));
    if (!(processors & ALL_PROCESSORS)) return -EINVAL;
    task->barred_processors = ALL_PROCESSORS & ~processors;
    return 0;
}

int64_t sys_sched_getparam(Call *call) { return guest_write(call, call->arg[1], &(uint32_t){0}, 4); }
int64_t sys_sched_setscheduler(Call *call) { return call->arg[1] == SCHED_OTHER ? 0 : -EPERM; }

int64_t sys_getcpu(Call *call) {
    uint32_t processor_and_node[2] = {__builtin_ctz(~call->task->barred_processors), 0};
    for (unsigned i = 0; i < 2; i++)
        if (call->arg[i]) TRY(guest_write(call, call->arg[i], &processor_and_node[i], 4));
    return 0;
}

// Addresses are never random, whatever it says.
int64_t sys_personality(Call *call) {
    uint32_t old = call->process->personality;
    if (call->arg[0] != UINT32_MAX) call->process->personality = call->arg[0];
    return old;
}

// Only one thread runs at a time, so there is nothing to wait for.
int64_t sys_membarrier(Call *call) {
    enum {
        SERVED = MEMBARRIER_CMD_GLOBAL | MEMBARRIER_CMD_PRIVATE_EXPEDITED | MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED
    };
    return call->arg[0] == MEMBARRIER_CMD_QUERY ? SERVED : call->arg[0] & ~SERVED ? -EINVAL : 0;
}

void task_rename(Task *task, const char *name, size_t most) {
    size_t length = strnlen(name, most < sizeof task->name ? most : sizeof task->name - 1);
    memset(task->name, 0, sizeof task->name);
    memcpy(task->name, name, length);
}

int64_t sys_prctl(Call *call) {
    char name[sizeof call->task->name - 1];
    switch (call->arg[0]) {
    case PR_GET_NAME: return guest_write(call, call->arg[1], call->task->name, sizeof call->task->name);
    case PR_SET_NAME:
        if (guest_text(call, call->arg[1], name, sizeof name) == -EFAULT) return -EFAULT;
        task_rename(call->task, name, sizeof name);
        return 0;
    case PR_GET_DUMPABLE: return !call->process->is_undumpable;
    case PR_SET_DUMPABLE:
        if (call->arg[1] > 1) return -EINVAL;
        call->process->is_undumpable = !call->arg[1];
        return 0;
    default: return call_unsupported(call, "option", call->arg[0], -EINVAL);
    }
}
