// Who the process is: its ids, groups, users and priority.
#include "sim/linux/syscalls.h"

#include <sys/resource.h>

static int64_t ask_for_id(Call *call, long number, int32_t about) {
    if (about < 0) return -ESRCH;
    int64_t id = host_call(call->host, number, arg_number(process_id_to_host(call->machine, about)));
    return id < 0
               ? id
               : (number == SYS_getppid ? process_id_from_host : process_group_from_host)(call->machine, (int32_t)id);
}

int64_t sys_getpid(Call *call) { return process_id_of(call->process, call->task); }
int64_t sys_gettid(Call *call) { return call->task->id; }

int64_t sys_getppid(Call *call) {
    return call->process->vm_children[call->task->vm_child].parent_id ?: ask_for_id(call, SYS_getppid, 0);
}

int64_t sys_getpgid(Call *call) { return ask_for_id(call, SYS_getpgid, call_int(call, 0)); }
int64_t sys_getsid(Call *call) { return ask_for_id(call, SYS_getsid, call_int(call, 0)); }
int64_t sys_setsid(Call *call) { return ask_for_id(call, SYS_setsid, 0); }

int64_t sys_setpgid(Call *call) {
    if (call_int(call, 0) < 0) return -ESRCH;
    return host_call(call->host, SYS_setpgid, arg_number(process_id_to_host(call->machine, call_int(call, 0))),
                     arg_number(process_group_to_host(call->machine, call_int(call, 1))));
}

static int64_t ask_about_priority(Call *call, long number) {
    int32_t which = call_int(call, 0), who = call_int(call, 1);
    if (which == PRIO_PROCESS && who > 0) who = process_id_to_host(call->machine, who);
    if (which == PRIO_PGRP) who = process_group_to_host(call->machine, who);
    return host_call(call->host, number, arg_number(which), arg_number(who), arg_number(call_int(call, 2)));
}

int64_t sys_getpriority(Call *call) { return ask_about_priority(call, SYS_getpriority); }
int64_t sys_setpriority(Call *call) { return ask_about_priority(call, SYS_setpriority); }

static int64_t get_three_ids(Call *call, long number) {
    uint32_t ids[3];
    TRY(host_call(call->host, number, arg_out(&ids[0], 4), arg_out(&ids[1], 4), arg_out(&ids[2], 4)));
    for (unsigned i = 0; i < 3; i++) TRY(guest_write(call, call->arg[i], &ids[i], 4));
    return 0;
}

int64_t sys_getresuid(Call *call) { return get_three_ids(call, SYS_getresuid); }
int64_t sys_getresgid(Call *call) { return get_three_ids(call, SYS_getresgid); }

int64_t sys_getgroups(Call *call) {
    int64_t count = call_int(call, 0);
    if (count < 0) return -EINVAL;
    void *groups = guest_span(call, call->arg[1], 4 * count, ACCESS_WRITE);
    return groups ? host_call(call->host, SYS_getgroups, arg_number(count), arg_out(groups, 4 * count)) : -EFAULT;
}
