#include "sim/host/state.h"

#include <stdarg.h>
#include <unistd.h>

void host_notice(Host *host, const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    host->notify(host->context, text);
}

void close_pair(int ends[2]) {
    for (int i = 0; i < 2; i++) {
        if (ends[i] >= 0) close(ends[i]);
        ends[i] = -1;
    }
}
