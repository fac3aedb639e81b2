// The host side of the example: it calls the kernel through libhexsim, and compares the result with plain C.
#include <hexsim.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { SAMPLES = 4096, MAX_PACKETS = 1000000 };

static void check(const hexsim_machine *machine, hexsim_status status) {
    if (status == HEXSIM_OK) return;
    fprintf(stderr, "%s\n", hexsim_message(machine));
    exit(EXIT_FAILURE);
}

static uint32_t copy_to_guest(hexsim_machine *machine, const int16_t samples[SAMPLES]) {
    uint32_t address;
    check(machine, hexsim_allocate(machine, SAMPLES * sizeof *samples, &address));
    check(machine, hexsim_write_memory(machine, address, samples, SAMPLES * sizeof *samples));
    return address;
}

static int count_wrong(const int16_t *out, const int16_t *a, const int16_t *b) {
    int wrong = 0;
    for (int i = 0; i < SAMPLES; i++) {
        int sum = a[i] + b[i];
        wrong += out[i] != (sum > INT16_MAX ? INT16_MAX : sum < INT16_MIN ? INT16_MIN : sum);
    }
    return wrong;
}

int main(int argc, char **argv) {
    static int16_t a[SAMPLES], b[SAMPLES], out[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) a[i] = (int16_t)(i * 7919), b[i] = (int16_t)(i * i);

    hexsim_machine *machine = hexsim_create();
    if (!machine) return EXIT_FAILURE;
    check(machine, hexsim_load(machine, argc > 1 ? argv[1] : "kernel.elf", NULL, NULL));

    uint32_t arguments[] = {copy_to_guest(machine, out), copy_to_guest(machine, a), copy_to_guest(machine, b), SAMPLES};
    check(machine, hexsim_call(machine, "mix", arguments, 4, MAX_PACKETS, NULL));
    check(machine, hexsim_read_memory(machine, arguments[0], out, sizeof out));

    int wrong = count_wrong(out, a, b);
    printf("mix: %d of %d samples wrong, in %" PRIu64 " packets\n", wrong, SAMPLES,
           hexsim_count(machine, HEXSIM_COUNTER_PACKETS));
    hexsim_destroy(machine);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
