// Cases whose output or end is for the test to judge.
#include "tests/guests/linux/linux.h"

static Thread threads[2];
static volatile int gate, count;

static void print_list(char **strings) {
    for (; *strings; strings++) print(*strings), print("\n");
}

CASE(show_arguments) { print_list(arguments); }
CASE(show_environment) { print_list(environment); }

CASE(show_auxiliary_vector) {
    uint32_t *word = (uint32_t *)environment;
    while (*word++) continue;
    for (; word[0]; word += 2) print_hex(word[0]), print_hex(word[1]);
}

CASE(show_stack_limit) {
    uint32_t limit[2];
    CHECK(sys(GETRLIMIT, 3, limit) == 0);
    print_hex(limit[0]);
}

static void race(Thread *self) {
    for (int i = 0; i < 100000; i++) count = count * 3 + self->id;
}

CASE(show_what_varies) {
    uint32_t words[4];
    CHECK(sys(GETRANDOM, words, 4) == 4 && sys(READ, sys(OPENAT, HERE, "/dev/urandom"), words + 1, 4) == 4);
    CHECK(sys(GETTIMEOFDAY, words + 2) == 0);
    for (int i = 0; i < 4; i++) print_hex(words[i]);
    for (int i = 0; i < 2; i++) start(&threads[i], race);
    for (int i = 0; i < 2; i++) join(&threads[i]);
    print_hex(count);
    int child = fork();
    if (child == 0) print_hex(sys(GETPID)), exit(0);
    CHECK(wait_status(child) == 0);
    print_hex(child);
    print_hex(now());
}

CASE(sleep_for_a_day) {
    int64_t before = now();
    CHECK(sys(NANOSLEEP, ((int32_t[]){86400, 0})) == 0);
    CHECK(now() - before >= 86400000000000 && now() - before < 86400000001000);
}

static void wait_at_gate(Thread *self) { sys(FUTEX, &gate, FUTEX_WAIT, 0); }

static void read_own_pipe(Thread *self) {
    int ends[2];
    CHECK(sys(PIPE2, ends) == 0);
    sys(READ, ends[0], ends, 1);
}

CASE(deadlock) {
    start(&threads[0], wait_at_gate);
    start(&threads[1], read_own_pipe);
    join(&threads[0]);
}

CASE(copy_input) {
    char text[64];
    for (long size; (size = sys(READ, 0, text, sizeof text)) > 0;) write(1, text, size);
}

CASE(write_to_three) { CHECK(write(3, "three", 5) == 5); }

static void exit_with_signal(int signal, SignalInfo *info, Context *context) { exit(signal); }

CASE(await_signal) {
    handle(SIGUSR1, exit_with_signal, 0);
    print("ready\n");
    for (;;) sys(FUTEX, &gate, FUTEX_WAIT, 0);
}

CASE(abort) { raise(SIGABRT); }

CASE(fault_without_standard_error) {
    CHECK(sys(CLOSE, 2) == 0);
    *(volatile int *)BAD = 0;
}

static void fault(int signal, SignalInfo *info, Context *context) { *(volatile int *)BAD = 0; }

CASE(fault_in_handler) {
    handle(SIGUSR1, fault, 0);
    raise(SIGUSR1);
}

CASE(unsupported_calls) {
    for (int i = 0; i < 2; i++) CHECK(sys(198, 2, 1) == -ENOSYS && sys(9999) == -ENOSYS);
}

CASE(calls_to_trace) {
    char text[8];
    int file = create("new", "a\"\n\1", 4);
    sys(PREAD, file, text, 8, 0, 1, 0);
    sys(OPENAT, HERE, "missing", O_DIRECTORY);
    mask(SIG_BLOCK, SIGTERM);
    sys(MMAP, 0x70000000, 1, PROT_RW, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}
