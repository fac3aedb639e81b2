#include "sim/linux/process_ids.h"

#include <ctype.h>
#include <stdlib.h>

// No stranger is 1, since kill(-1) would reach every process.
enum { STRANGER_ID = 2, OUTER_GROUP_ID, FIRST_ID = 1000, ID_RANGE = 30000, NOBODY = INT32_MAX };

// The first two places are for the process and its parent; children take the rest in rotation.
enum { PLACE_SELF, PLACE_PARENT, PLACE_CHILDREN };

// Either number may have been that of a child that is gone.
static void remember(Process *process, unsigned place, int32_t id, int32_t host_id) {
    for (Relative *old = process->relatives + PLACE_CHILDREN; old < process->relatives + MAX_RELATIVES; old++)
        if (old->id == id || old->host_id == host_id) *old = (Relative){0};
    process->relatives[place] = (Relative){id, host_id};
}

static const Relative *relative_with_id(const Process *process, int64_t id) {
    for (const Relative *known = process->relatives; known < process->relatives + MAX_RELATIVES; known++)
        if (known->id == id) return known;
    return NULL;
}

// When a process has gone, the host may give its number to a stranger.
static int32_t if_still_ours(const Machine *machine, int32_t host_id) {
    return host_call(machine->host, HOST_IS_RELATIVE, arg_number(host_id)) ? host_id : NOBODY;
}

static int32_t relative_to_host(const Machine *machine, int32_t id) {
    const Relative *known = relative_with_id(process_of(machine), id);
    return known ? if_still_ours(machine, known->host_id) : NOBODY;
}

static int32_t own_group(const Machine *machine) {
    return (int32_t)host_call(machine->host, SYS_getpgid, arg_number(0));
}

int32_t process_group_to_host(const Machine *machine, int32_t id) {
    if (!machine->options.deterministic || id <= 0) return id;
    return id == OUTER_GROUP_ID ? if_still_ours(machine, process_of(machine)->outer_group)
                                : relative_to_host(machine, id);
}

int32_t process_id_to_host(const Machine *machine, int32_t id) {
    if (thread_with_id(machine, id)) return process_of(machine)->relatives[PLACE_SELF].host_id;
    if (!machine->options.deterministic && id > 0 && relative_with_id(process_of(machine), id))
        return relative_with_id(process_of(machine), id)->host_id;
    if (!machine->options.deterministic || id == 0 || id == -1 || id == INT32_MIN) return id;
    if (id > 0) return relative_to_host(machine, id);
    int32_t group = process_group_to_host(machine, -id);
    return group == own_group(machine) ? 0 : group > 1 ? -group : -NOBODY;
}

int32_t process_id_from_host(const Machine *machine, int32_t host_id) {
    const Process *process = process_of(machine);
    if (host_id <= 0) return host_id;
    for (const Relative *known = process->relatives; known < process->relatives + MAX_RELATIVES; known++)
        if (known->host_id == host_id) return known->id;
    return machine->options.deterministic ? STRANGER_ID : host_id;
}

int32_t process_group_from_host(const Machine *machine, int32_t host_id) {
    int32_t id = process_id_from_host(machine, host_id);
    return machine->options.deterministic && id == STRANGER_ID && host_id == process_of(machine)->outer_group
               ? OUTER_GROUP_ID
               : id;
}

// The host's own number for the process stays, since the link /proc/self gives it.
void process_path_to_host(const Machine *machine, char path[PATH_MAX]) {
    static const char folder[] = "/proc/";
    const Process *process = process_of(machine);
    char *digits = path + strlen(folder), *end, rest[PATH_MAX];
    if (!machine->options.deterministic || strncmp(path, folder, strlen(folder)) != 0 ||
        !isdigit((unsigned char)*digits))
        return;
    long id = strtol(digits, &end, 10);
    bool made_up = id == STRANGER_ID || id == OUTER_GROUP_ID || (id && relative_with_id(process, id));
    if (!made_up || (*end && *end != '/') || id == process->relatives[PLACE_SELF].host_id) return;
    stpcpy(rest, end);
    int room = (int)(path + PATH_MAX - digits);
    if (snprintf(digits, room, "%d%s", process_id_to_host(machine, (int32_t)id), rest) >= room) *path = '\0';
}

// With an id of 0 it takes the host's.
static void become(Machine *machine, int32_t id) {
    Process *process = process_of(machine);
    int32_t host_id = (int32_t)host_call(machine->host, SYS_getpid, arg_number(0));
    process->id = id ?: host_id;
    remember(process, PLACE_SELF, process->id, host_id);
}

void identity_start(Machine *machine) {
    become(machine, machine->options.deterministic ? FIRST_ID : 0);
    if (machine->options.deterministic) process_of(machine)->outer_group = own_group(machine);
}

int32_t identity_after_fork(Machine *machine, int32_t host_result, int32_t id) {
    Process *process = process_of(machine);
    // Processes cannot agree on a counter, so each numbers its children from a start that depends on its own number.
    uint32_t serial = (uint32_t)(process->id - FIRST_ID) * 173 + process->forks;
    if (!id) id = machine->options.deterministic ? (int32_t)(FIRST_ID + 1 + serial % ID_RANGE) : host_result;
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
