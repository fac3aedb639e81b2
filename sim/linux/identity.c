// Who the process is.
#include "sim/linux/call.h"

enum { FIRST_ID = 1000, OUTSIDER_ID = 1, ID_RANGE = 30000 };

static void remember(Process *process, unsigned place, int32_t id, int32_t host_id) {
    process->relatives[place] = (Relative){id, host_id};
}

int32_t process_id_to_host(const Machine *machine, int32_t id) {
    const Process *process = process_of(machine);
    if (!machine->options.deterministic || id == 0 || id == -1) return id;
    for (const Relative *known = process->relatives; known < process->relatives + MAX_RELATIVES; known++)
        if (known->id == id || known->id == -(int64_t)id) return id < 0 ? -known->host_id : known->host_id;
    return id < 0 ? -INT32_MAX : INT32_MAX; // no process has it
}

int32_t process_id_from_host(const Machine *machine, int32_t host_id) {
    const Process *process = process_of(machine);
    if (!machine->options.deterministic || host_id <= 0) return host_id;
    for (const Relative *known = process->relatives; known < process->relatives + MAX_RELATIVES; known++)
        if (known->host_id == host_id) return known->id;
    return OUTSIDER_ID;
}

// The first two places are for the process and its parent; children take the rest in rotation.
enum { PLACE_SELF, PLACE_PARENT, PLACE_CHILDREN };

static void become(Machine *machine, int32_t id) {
    Process *process = process_of(machine);
    int32_t host_id = (int32_t)host_call(machine->host, SYS_getpid, arg_number(0));
    process->id = machine->options.deterministic ? id : host_id;
    remember(process, PLACE_SELF, process->id, host_id);
}

void identity_start(Machine *machine) { become(machine, FIRST_ID); }

int32_t identity_after_fork(Machine *machine, int32_t host_result) {
    Process *process = process_of(machine);
    // Processes cannot agree on a counter, so each numbers its children from a start that depends on its own number.
    uint32_t serial = (uint32_t)(process->id - FIRST_ID) * 173 + process->forks;
    int32_t id = machine->options.deterministic ? (int32_t)(FIRST_ID + 1 + serial % ID_RANGE) : host_result;
    unsigned place = PLACE_CHILDREN + process->forks++ % (MAX_RELATIVES - PLACE_CHILDREN);
    process->has_relatives = true;
    if (host_result) {
        remember(process, place, id, host_result);
        return id;
    }
    process->relatives[PLACE_PARENT] = process->relatives[PLACE_SELF];
    become(machine, id);
    return process->id;
}

static int64_t ask_for_id(Call *call, long number, int32_t about) {
    int64_t id = host_call(call->host, number, arg_number(process_id_to_host(call->machine, about)));
    return id < 0 ? id : process_id_from_host(call->machine, (int32_t)id);
}

int64_t sys_getpid(Call *call) { return call->process->id; }
int64_t sys_gettid(Call *call) { return call->task->id; }
int64_t sys_getppid(Call *call) { return ask_for_id(call, SYS_getppid, 0); }
int64_t sys_getpgid(Call *call) { return ask_for_id(call, SYS_getpgid, call_int(call, 0)); }
int64_t sys_getsid(Call *call) { return ask_for_id(call, SYS_getsid, call_int(call, 0)); }
int64_t sys_setsid(Call *call) { return ask_for_id(call, SYS_setsid, 0); }

int64_t sys_setpgid(Call *call) {
    return host_call(call->host, SYS_setpgid, arg_number(process_id_to_host(call->machine, call_int(call, 0))),
                     arg_number(process_id_to_host(call->machine, call_int(call, 1))));
}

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
