#include "examples/standalone/runtime.h"

#include "examples/compiler_helpers.h"
#include "examples/standalone/supervisor.h"

enum { THREADS = 4, COMMAND_LINE_BYTES = 4096 };

int main(int argc, char **argv);

static struct Job {
    void (*function)(void *argument);
    void *argument;
} jobs[THREADS];

void exit(int status) {
    semihost(0x18, 0, status);
    __builtin_unreachable();
}

static int run_main(void) {
    static char line[COMMAND_LINE_BYTES], *words[COMMAND_LINE_BYTES / 2 + 1];
    int count = 0;
    semihost(0x15, (uintptr_t)(uintptr_t[]){(uintptr_t)line, sizeof line}, 0);
    for (char *at = line; *at; at++) {
        if (*at == ' ')
            *at = '\0';
        else if (at == line || !at[-1])
            words[count++] = at;
    }
    return main(count, words);
}

// start.S comes here once the thread has a stack.
void run_thread(unsigned thread) {
    if (thread == 0) exit(run_main());
    jobs[thread].function(jobs[thread].argument);
    SUPERVISOR(STOP_R0, 1U << thread, 0);
}

void thread_start(unsigned thread, void (*function)(void *argument), void *argument) {
    jobs[thread] = (struct Job){function, argument};
    SUPERVISOR(START_R0, 1U << thread, 0);
}

void thread_join(unsigned thread) {
    while (thread_modes() >> thread & 1) __asm__ volatile("pause(#255)");
}
