// Replaces libc++abi's accessors, whose position-independent thread-local variable breaks in a static link.
static _Thread_local void *globals[4] __attribute__((tls_model("local-exec")));

void *__cxa_get_globals(void) { return (void *)globals; }
void *__cxa_get_globals_fast(void) { return (void *)globals; }
