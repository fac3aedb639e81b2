#include "sim/linux/vm_children.h"

#include "sim/linux/futex_queues.h"
#include "sim/linux/signals.h"

#include <errno.h>
#include <sched.h>

#define FOR_EACH_CHILD(child, process) \
    for (VmChild *child = (process)->vm_children + 1; child <= (process)->vm_children + MAX_VM_CHILDREN; child++)

VmChild *vm_child_with_id(Process *process, int32_t id) {
    FOR_EACH_CHILD(child, process)
        if (id && child->id == id) return child;
    return NULL;
}

int32_t vm_child_thread_id(const Machine *machine, const VmChild *child) {
    for (unsigned i = 0; i < machine->state.thread_count; i++)
        if (task_of(machine->threads[i])->vm_child == child - process_of(machine)->vm_children)
            return task_of(machine->threads[i])->id;
    return 0;
}

// Which of one process's possessions are in use by those that run.
static VmChild in_use(Process *process, unsigned number) {
    VmChild used = {0};
    FOR_EACH_CHILD(child, process) {
        if (!child->id || child->has_ended) continue;
        used.actions |= child->actions == number;
        used.descriptors |= child->descriptors == number;
        used.directory |= child->directory == number;
    }
    return used;
}

static unsigned free_number(Process *process) {
    for (unsigned number = 1; number <= MAX_VM_CHILDREN; number++) {
        VmChild used = in_use(process, number);
        if (!process->vm_children[number].id && !used.actions && !used.descriptors && !used.directory) return number;
    }
    return 0;
}

int vm_child_create(Machine *machine, const Task *parent, int32_t id, uint32_t flags) {
    Process *process = process_of(machine);
    const VmChild *model = &process->vm_children[parent->vm_child];
    unsigned number = free_number(process);
    if (!number) {
        machine_notice(machine, "the program has reached the limit of %d processes that share its memory",
                       MAX_VM_CHILDREN);
        return -EAGAIN;
    }
    int error = (int)host_call(machine->host, HOST_COPY_FILES, arg_number(number), arg_number(!(flags & CLONE_FILES)),
                               arg_number(!(flags & CLONE_FS)));
    if (error) return error;
    memcpy(process->actions[number], actions_of(process, parent), sizeof *process->actions);
    process->vm_children[number] = (VmChild){
        .id = id,
        .parent_id = process_id_of(process, parent),
        .exit_signal = flags & CSIGNAL,
        .actions = flags & CLONE_SIGHAND ? model->actions : number,
        .descriptors = flags & CLONE_FILES ? model->descriptors : number,
        .directory = flags & CLONE_FS ? model->directory : number,
    };
    return (int)number;
}

static void swap_files(Machine *machine) {
    const Process *process = process_of(machine);
    if (process->swapped_descriptors || process->swapped_directory)
        host_call(machine->host, HOST_SWAP_FILES, arg_number(process->swapped_descriptors),
                  arg_number(process->swapped_directory));
}

void vm_child_use_files(Machine *machine, unsigned number) {
    Process *process = process_of(machine);
    swap_files(machine);
    process->swapped_descriptors = process->vm_children[number].descriptors;
    process->swapped_directory = process->vm_children[number].directory;
    swap_files(machine);
}

static void drop_unused_files(Machine *machine, unsigned number) {
    VmChild used = in_use(process_of(machine), number);
    if (number)
        host_call(machine->host, HOST_DROP_FILES, arg_number(number), arg_number(!used.descriptors),
                  arg_number(!used.directory));
}

void task_remove(Machine *machine, Thread *thread) {
    signals_discard(process_of(machine), ~(SignalSet)0, task_of(thread)->id);
    futex_dequeue(machine, thread);
    machine_remove_thread(machine, thread);
}

void vm_child_remove(Machine *machine, unsigned number) {
    VmChild *child = &process_of(machine)->vm_children[number];
    for (unsigned i = machine->state.thread_count; i-- > 0;)
        if (task_of(machine->threads[i])->vm_child == number) task_remove(machine, machine->threads[i]);
    vm_child_use_files(machine, 0);
    child->has_ended = true;
    drop_unused_files(machine, child->descriptors);
    drop_unused_files(machine, child->directory);
    FOR_EACH_CHILD(orphan, process_of(machine))
        if (orphan->parent_id == child->id && orphan->has_ended) orphan->id = 0;
    child->id = 0;
}

void vm_child_end(Machine *machine, unsigned number, int code, int status) {
    Process *process = process_of(machine);
    VmChild *child = &process->vm_children[number];
    int32_t id = child->id;
    vm_child_remove(machine, number);
    const VmChild *parent =
        child->parent_id == process->id ? process->vm_children : vm_child_with_id(process, child->parent_id);
    if (!parent || parent->has_ended) return;
    const SignalAction *action = &process->actions[parent->actions][SIGCHLD];
    if (child->exit_signal != SIGCHLD || (action->handler != HANDLER_IGNORE && !(action->flags & SA_NOCLDWAIT)))
        child->id = id;
    child->code = code;
    child->status = status;
    uint32_t user = host_call(machine->host, SYS_getuid, arg_number(0));
    PendingSignal news = {{child->exit_signal, 0, code, {id, user, status}},
                          parent->id ? vm_child_thread_id(machine, parent) : 0};
    if (child->exit_signal && child->exit_signal <= SIGNAL_COUNT) signal_send(machine, &news);
}

void vm_children_forget(Machine *machine, Task *survivor) {
    Process *process = process_of(machine);
    memmove(*process->actions, actions_of(process, survivor), sizeof *process->actions);
    survivor->vm_child = process->swapped_descriptors = process->swapped_directory = 0;
    for (unsigned number = 1; number <= MAX_VM_CHILDREN; number++)
        if (process->vm_children[number].parent_id)
            host_call(machine->host, HOST_DROP_FILES, arg_number(number), arg_number(true), arg_number(true));
    memset(process->vm_children, 0, sizeof process->vm_children);
}
