#include "cli/values.h"

#include "cli/streams.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void usage_error(const char *format, ...) {
    survive_failed_writes();
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    vfprintf(stderr, format, arguments);
    fprintf(stderr, "\nTry '%s --help'.\n", program_invocation_short_name);
    va_end(arguments);
    exit(usage_status);
}

void print_and_exit(const char *format, ...) {
    survive_failed_writes();
    va_list arguments;
    va_start(arguments, format);
    bool written = vprintf(format, arguments) >= 0 && fflush(stdout) == 0 && !ferror(stdout);
    va_end(arguments);
    if (!written) fprintf(stderr, "%s: cannot write standard output: %m\n", program_invocation_short_name);
    exit(written ? EXIT_SUCCESS : usage_status);
}

unsigned parse_choice(const char *option, const char *text, const char *const *choices) {
    char list[256] = "";
    for (unsigned i = 0; choices[i]; i++) {
        if (!strcmp(text, choices[i])) return i;
        size_t used = strlen(list);
        snprintf(list + used, sizeof list - used, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    }
    usage_error("%s must be %s, not '%s'", option, list, text);
}

uint64_t parse_count(const char *option, const char *text) {
    char *end;
    errno = 0;
    uint64_t count = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || errno) usage_error("%s needs a whole number, not '%s'", option, text);
    return count;
}

uint16_t parse_port(const char *option, const char *text) {
    uint64_t port = parse_count(option, text);
    if (port > UINT16_MAX) usage_error("%s needs a port from 0 to %d, not %s", option, UINT16_MAX, text);
    return port;
}

uint64_t parse_seconds(const char *option, const char *text) {
    char *end;
    double seconds = strtod(text, &end);
    if (*end || !(seconds >= 1e-9 && seconds <= 1e9))
        usage_error("%s needs a positive number of seconds, not '%s'", option, text);
    return (uint64_t)(seconds * 1e9 + 0.5);
}

// Leaves *bound alone if no number comes next.
static const char *skip_bound(const char *text, uint64_t *bound) {
    char *end = (char *)text;
    if (isdigit((unsigned char)*text)) *bound = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
    return end;
}

Range parse_range(const char *option, const char *text) {
    Range range = WHOLE_RANGE;
    errno = 0;
    const char *dash = skip_bound(text, &range.first);
    if (*dash != '-' || *skip_bound(dash + 1, &range.last) || errno || range.first > range.last)
        usage_error("%s needs a rising range such as 100-250, 0x20400- or -99, not '%s'", option, text);
    return range;
}

Arch parse_arch(const char *option, const char *text) {
    static const char *const names[] = {"v60", "v62", "v65", "v66", "v67", "v68", "v69", "v71", "v73", NULL};
    return (Arch)strtol(names[parse_choice(option, text, names)] + 1, NULL, 16);
}

unsigned parse_vector_bytes(const char *option, const char *text) {
    static const char *const lengths[] = {"64", "128", NULL};
    return 64 << parse_choice(option, text, lengths);
}

EngineKind parse_engine(const char *option, const char *text) {
    static const char *const engines[] = {[ENGINE_AUTO] = "auto",
                                          [ENGINE_REFERENCE] = "reference",
                                          [ENGINE_INTERP] = "interp",
                                          [ENGINE_JIT] = "jit",
                                          NULL};
    return parse_choice(option, text, engines);
}
