// A shared object has its own copy of the C library, since hexsim loads no other file. This starts it.
#include "toolchain/runtime/start_up.h"

void __init_libc(char **environment, char *name);

__attribute__((constructor(1))) static void start_libc(void) {
    static Environment environment;
    describe_file(&environment);
    __init_libc(environment.variables, "");
    unbuffer_output();
}
