#include "cli/values.h"

#include "cli/streams.h"
#include "decode/cores.h"
#include "base/suggest.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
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

const char *core_names(unsigned index) { return index < CORE_COUNT ? cores[index].name : NULL; }
const char *vector_lengths(unsigned index) { return (const char *[]){"64", "128", NULL}[index]; }

const char *engine_names(unsigned index) {
    static const char *const names[] = {[ENGINE_AUTO] = "auto",
                                        [ENGINE_REFERENCE] = "reference",
                                        [ENGINE_INTERP] = "interp",
                                        [ENGINE_JIT] = "jit",
                                        NULL};
    return names[index];
}

unsigned parse_choice(const char *option, const char *text, Choices *choices) {
    char list[256] = "";
    Suggestion suggestion = suggestion_for(text);
    for (unsigned i = 0; choices(i); i++) {
        if (!strcmp(text, choices(i))) return i;
        if (!strpbrk(choices(i), "0123456789"))
            suggestion_consider(&suggestion, choices(i)); // one number is like another
        size_t used = strlen(list);
        snprintf(list + used, sizeof list - used, "%s%s", i == 0 ? "" : choices(i + 1) ? ", " : " or ", choices(i));
    }
    usage_error("%s must be %s, not '%s'%s%s", option, list, text, *suggestion.text ? "." : "", suggestion.text);
}

// Leaves *number alone if none comes next.
static const char *skip_number(const char *text, uint64_t *number) {
    char *end = (char *)text;
    if (isdigit((unsigned char)*text)) *number = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
    return end;
}

uint64_t parse_count(const char *option, const char *text) {
    uint64_t count = 0;
    errno = 0;
    if (!*text || *skip_number(text, &count) || errno) usage_error("%s needs a whole number, not '%s'", option, text);
    return count;
}

uint64_t parse_count_within(const char *option, const char *text, uint64_t least, uint64_t most) {
    uint64_t count = parse_count(option, text);
    if (count < least || count > most)
        usage_error("%s must be from %" PRIu64 " to %" PRIu64 ", not %s", option, least, most, text);
    return count;
}

static const char size_units[] = "KMGT";

typedef struct SizeText {
    char text[24];
} SizeText;

static SizeText size_text(uint64_t bytes) {
    int unit = 0;
    for (; size_units[unit] && bytes && bytes % 1024 == 0; unit++) bytes /= 1024;
    SizeText size;
    snprintf(size.text, sizeof size.text, "%" PRIu64 "%c", bytes, unit ? size_units[unit - 1] : '\0');
    return size;
}

uint64_t parse_size(const char *option, const char *text, uint64_t least, uint64_t most) {
    char *end;
    double bytes = strtod(text, &end);
    const char *unit = *end ? strchr(size_units, toupper((unsigned char)*end)) : NULL;
    if (unit) bytes *= (double)(1ull << 10 * (unit - size_units + 1));
    if (end == text || end[unit != NULL] || !(bytes >= (double)least && bytes <= (double)most))
        usage_error("%s needs a size from %s to %s, not '%s'", option, size_text(least).text, size_text(most).text,
                    text);
    return (uint64_t)bytes;
}

uint64_t parse_seconds(const char *option, const char *text) {
    char *end;
    double seconds = strtod(text, &end);
    if (*end || !(seconds >= 1e-9 && seconds <= 1e9))
        usage_error("%s needs a positive number of seconds, not '%s'", option, text);
    return (uint64_t)(seconds * 1e9 + 0.5);
}

Range parse_range(const char *option, const char *text) {
    Range range = WHOLE_RANGE;
    errno = 0;
    const char *dash = skip_number(text, &range.first);
    if (*dash != '-' || *skip_number(dash + 1, &range.last) || errno || range.first > range.last)
        usage_error("%s needs a rising range such as 100-250, 0x20400- or -99, not '%s'", option, text);
    return range;
}

Arch parse_arch(const char *option, const char *text) { return cores[parse_choice(option, text, core_names)].arch; }
