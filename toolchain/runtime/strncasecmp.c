// Added to musl. zig has taken this function out of it, and its own does not stop at a count of 0.
#include <ctype.h>
#include <strings.h>

int strncasecmp(const char *a, const char *b, size_t count) {
    for (size_t i = 0; i < count; i++) {
        int difference = tolower((unsigned char)a[i]) - tolower((unsigned char)b[i]);
        if (difference || !a[i]) return difference;
    }
    return 0;
}

int strncasecmp_l(const char *a, const char *b, size_t count, __attribute__((unused)) locale_t locale) {
    return strncasecmp(a, b, count);
}
