#include "sim/linux/futex_queues.h"

#include <stdlib.h>

static int compare_numbers(const void *number, const void *thread) {
    unsigned a = *(const unsigned *)number, b = (*(Thread *const *)thread)->number;
    return (a > b) - (a < b);
}

// The threads of a process stay in order of creation.
static Thread *linked(const Machine *machine, unsigned link) {
    if (!link--) return NULL;
    return *(Thread **)bsearch(&link, (const void *)machine->threads, machine->state.thread_count, sizeof(Thread *),
                               compare_numbers);
}

static unsigned queue_of(uint32_t address) {
    const uint32_t golden_ratio = 0x9e3779b9;
    return (uint64_t)(address * golden_ratio) * FUTEX_QUEUES >> 32;
}

void futex_dequeue(Machine *machine, Thread *thread) {
    QueuePlace place = thread->queued;
    if (!place.queue) return;
    FutexQueue *queue = &process_of(machine)->futex_queues[place.queue - 1];
    *(place.previous ? &linked(machine, place.previous)->queued.next : &queue->first) = place.next;
    *(place.next ? &linked(machine, place.next)->queued.previous : &queue->last) = place.previous;
    thread->queued = (QueuePlace){0};
}

void futex_enqueue(Machine *machine, Thread *thread) {
    futex_dequeue(machine, thread);
    unsigned index = queue_of(task_of(thread)->wait.futex), link = thread->number + 1;
    FutexQueue *queue = &process_of(machine)->futex_queues[index];
    thread->queued = (QueuePlace){.queue = index + 1, .previous = queue->last};
    *(queue->last ? &linked(machine, queue->last)->queued.next : &queue->first) = link;
    queue->last = link;
}

Thread *futex_first_waiter(Machine *machine, uint32_t address, uint32_t bits) {
    unsigned link = process_of(machine)->futex_queues[queue_of(address)].first;
    for (Thread *thread; (thread = linked(machine, link));) {
        const Wait *wait = &task_of(thread)->wait;
        link = thread->queued.next;
        if (!thread->waiting || !wait->futex_bits)
            futex_dequeue(machine, thread);
        else if (wait->futex == address && wait->futex_bits & bits)
            return thread;
    }
    return NULL;
}
