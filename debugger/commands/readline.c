#include "debugger/commands/readline.h"

#include "base/failure.h"

#include <dlfcn.h>
#include <stdlib.h>

#define QUOTED(text) #text
#define LIBRARY_OF(version) "libreadline.so." QUOTED(version)

void *readline_symbol(const char *name) {
    static void *library;
    if (!library) library = dlopen(LIBRARY_OF(RL_VERSION_MAJOR), RTLD_NOW);
    void *symbol = library ? dlsym(library, name) : NULL;
    if (symbol) return symbol;
    fprintf(stderr, "hexsim: the debugger's prompt needs readline: %s\n", dlerror());
    quick_exit(FAILURE_SIMULATOR);
}
