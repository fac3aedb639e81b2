#include "sim/check/options.h"

#include <string.h>

const char *check_name(unsigned index) {
    static const char *const names[] = {"heap", "stack", "uninit", "align", "leaks", "saturation", "vtcm"};
    _Static_assert(CHECK_ALL == (1 << sizeof names / sizeof *names) - 1, "each check has a name");
    return index < sizeof names / sizeof *names ? names[index] : NULL;
}

static bool is_word(const char *text, size_t length, const char *word) {
    return strlen(word) == length && !memcmp(text, word, length);
}

bool checks_parse(const char *text, unsigned *checks, Failure *failure) {
    *checks = 0;
    do {
        size_t length = strcspn(text, ",");
        unsigned named = is_word(text, length, "default") ? CHECK_DEFAULT : 0;
        for (unsigned i = 0; check_name(i); i++) named |= (unsigned)is_word(text, length, check_name(i)) << i;
        if (!named)
            return fail(
                failure, FAILURE_SIMULATOR,
                "there is no check '%.*s'; the checks are heap, stack, uninit and align, which make up default, "
                "and leaks, saturation and vtcm",
                (int)length, text);
        *checks |= named;
        text += length;
    } while (*text++);
    return true;
}
