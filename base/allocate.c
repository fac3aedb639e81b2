#include "base/allocate.h"

#include "base/failure.h"

#include <errno.h>
#include <string.h>

// An ordinary exit would pull LLVM from under the compiler's thread.
void out_of_memory(void) {
    fflush(stdout);
    fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
    quick_exit(FAILURE_SIMULATOR);
}

static ssize_t append(void *cookie, const char *data, size_t size) {
    Text *text = cookie;
    text->bytes = allocated(realloc(text->bytes, text->size + size + 1));
    *(char *)mempcpy(text->bytes + text->size, data, size) = '\0';
    text->size += size;
    return (ssize_t)size;
}

// Not open_memstream, which drops text without a sign when it cannot grow.
FILE *text_writer(Text *text) {
    *text = (Text){allocated(strdup("")), 0};
    return allocated(fopencookie(text, "w", (cookie_io_functions_t){.write = append}));
}
