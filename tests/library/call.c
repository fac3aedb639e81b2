// call FILE [FUNCTION [NUMBER]...]: prints the vector length and what the function returns, or a status and its
// message. Without a function it runs the file. The call is made twice, from one snapshot.
#include "sim/hexsim.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_ARGUMENTS = 6, PLENTY = 1000000 };

static hexsim_status call_twice(hexsim_machine *machine, char **words) {
    uint32_t arguments[MAX_ARGUMENTS];
    size_t count = 0;
    for (; count < MAX_ARGUMENTS && words[count + 1]; count++) arguments[count] = strtoul(words[count + 1], NULL, 0);
    hexsim_snapshot *start;
    hexsim_status status = hexsim_take_snapshot(machine, &start);
    for (int round = 0; round < 2 && status == HEXSIM_OK; round++) {
        uint64_t result;
        size_t length = hexsim_vector_length(machine);
        status = hexsim_call(machine, words[0], arguments, count, PLENTY, &result);
        if (status != HEXSIM_OK) break;
        printf("%zu %d\n", length, (int32_t)result);
        status = hexsim_restore_snapshot(machine, start);
    }
    hexsim_destroy_snapshot(start);
    return status;
}

int main(int argc, char **argv) {
    hexsim_machine *machine = hexsim_create();
    hexsim_status status = hexsim_load(machine, argv[1], NULL, NULL);
    if (status == HEXSIM_OK) status = argc > 2 ? call_twice(machine, argv + 2) : hexsim_run(machine, PLENTY);
    if (status != HEXSIM_OK) printf("status %d: %s\n", status, hexsim_message(machine));
    hexsim_destroy(machine);
    return 0;
}
