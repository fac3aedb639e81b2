// Memory for the small needs of the debugger and the front ends, which end the process when there is none.
#pragma once

#include <stdio.h>
#include <stdlib.h>

// Says so, and leaves through quick_exit, with status 125.
__attribute__((noreturn)) void out_of_memory(void);

static inline void *allocated(void *pointer) {
    if (!pointer) out_of_memory();
    return pointer;
}

// It may hold any bytes, and a NUL follows them. With `bytes` NULL it is absent.
typedef struct Text {
    char *bytes;
    size_t size;
} Text;

// The text is complete once the stream is closed, and the caller frees its bytes.
FILE *text_writer(Text *text);
