#include "loader/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { WITH_PARAMETERS = DMGL_PARAMS | DMGL_ANSI };

typedef struct Writer {
    char *at, *end;
    jmp_buf full;
} Writer;

// A short name can stand for gigabytes, so the demangler is left at once. It has allocated nothing.
static void append(const char *text, size_t size, void *context) {
    Writer *writer = context;
    if (size >= (size_t)(writer->end - writer->at)) longjmp(writer->full, 1);
    writer->at = mempcpy(writer->at, text, size);
    *writer->at = '\0';
}

static bool run_demangler(const char *name, int options, Demangled *buffer) {
    Writer writer = {.at = buffer->text, .end = buffer->text + sizeof buffer->text - sizeof "<...>::...(...)"};
    if (setjmp(writer.full)) return false;
    return cplus_demangle_v3_callback(name, options, append, &writer);
}

// libiberty lacks some of clang's newer forms, such as that of every enable_if template. What leads up to the
// template's arguments still names the function.
static bool demangle_start(const char *name, Demangled *buffer) {
    char start[512];
    if (run_demangler(name, DMGL_ANSI, buffer)) return true;
    const char *body = name + 2 + strspn(name + 2, "Z"); // what is local to such a function goes by that function
    for (int length = (int)strnlen(body, sizeof start - sizeof "_ZE"); length > 0; length--) {
        if (body[length] != 'I') continue;
        snprintf(start, sizeof start, "_Z%.*sE", length, body);
        if (!run_demangler(start, DMGL_ANSI, buffer)) continue;
        snprintf(strchr(buffer->text, '\0'), sizeof "<...>::...", "<...>%s", body > name + 2 ? "::..." : "");
        return true;
    }
    return false;
}

static bool demangle_as(const char *name, int options, Demangled *buffer) {
    if (strncmp(name, "_Z", 2) != 0) return false;
    if (options & DMGL_PARAMS && run_demangler(name, options, buffer)) return true;
    if (!demangle_start(name, buffer)) return false;
    if (options & DMGL_PARAMS) memcpy(strchr(buffer->text, '\0'), "(...)", sizeof "(...)");
    return true;
}

const char *demangle(const char *name, Demangled *buffer) {
    return demangle_as(name, WITH_PARAMETERS, buffer) ? buffer->text : name;
}

const char *demangle_without_parameters(const char *name, Demangled *buffer) {
    return demangle_as(name, DMGL_ANSI, buffer) ? buffer->text : name;
}

static bool starts_with(const char *text, const char *start) { return !strncmp(text, start, strlen(start)); }

// Past the bracket that closes the one at `text`. Without one, as in "operator<", it goes on by a character.
static const char *skip_brackets(const char *text, char closing) {
    unsigned depth = 0;
    for (const char *at = text; *at; at++) {
        depth += (*at == *text) - (*at == closing);
        if (!depth) return at + 1;
    }
    return text + 1;
}

static void elide(const char *text, bool parameters_too, char *to) {
    static const char dots[] = "...";
    while (*text) {
        bool opens = *text == '<' || (*text == '(' && parameters_too);
        const char *end = opens ? skip_brackets(text, *text == '<' ? '>' : ')') : text + 1;
        *to++ = *text++;
        if (end - text > (ptrdiff_t)sizeof dots) {
            to = stpcpy(to, dots);
            text = end - 1;
        }
    }
    *to = '\0';
}

const char *abbreviate(const char *name, size_t most, Demangled *buffer) {
    size_t length = strnlen(name, sizeof buffer->text);
    if (length <= most || length == sizeof buffer->text) return name;
    elide(name, false, buffer->text);
    if (strlen(buffer->text) > most) elide(name, true, buffer->text);
    return buffer->text;
}

// The length of what may be left out at `text`, or 0.
static size_t optional_length(const char *text) {
    static const char anonymous[] = "(anonymous namespace)::";
    if (starts_with(text, anonymous)) return strlen(anonymous);
    if (starts_with(text, "[abi:")) return skip_brackets(text, ']') - text;
    size_t length = *text == '<' ? skip_brackets(text, '>') - text : 0;
    return length > 1 ? length : 0;
}

static NameMatch match_from(const char *text, const char *typed) {
    for (NameMatch match = MATCH_WHOLE;;) {
        text += strspn(text, " "), typed += strspn(typed, " ");
        size_t optional = strncmp(text, typed, *text == '(' ? 2 : 1) ? optional_length(text) : 0;
        if (optional) {
            if (*text == '<') match = MATCH_PART;
            text += optional;
        } else if (!*typed) {
            return !*text ? match : !strcmp(text, "const") && text[-2] == ')' ? MATCH_PART : MATCH_NONE;
        } else if (*text++ != *typed++) {
            return MATCH_NONE;
        }
    }
}

static bool matches_after_a_scope(const char *text, const char *typed) {
    while (*text) {
        if (starts_with(text, "::") && match_from(text + 2, typed)) return true;
        text = *text == '<' ? skip_brackets(text, '>') : *text == '(' ? skip_brackets(text, ')') : text + 1;
    }
    return false;
}

NameMatch name_match(const char *name, const char *typed) {
    if (!strcmp(name, typed)) return MATCH_EXACT;
    bool from_the_top = starts_with(typed, "::");
    if (from_the_top) typed += 2;
    bool is_special = starts_with(name, "_ZT") || starts_with(name, "_ZG"); // "vtable for dsp::Fir" is no Fir
    static const int forms[] = {DMGL_ANSI, WITH_PARAMETERS | DMGL_RET_DROP, WITH_PARAMETERS};
    NameMatch best = MATCH_NONE;
    for (unsigned i = 0; i < (strchr(typed, '(') ? sizeof forms / sizeof *forms : 1); i++) {
        Demangled form;
        if (!demangle_as(name, forms[i], &form)) break;
        NameMatch match = match_from(form.text, typed);
        if (!match && !from_the_top && !is_special && matches_after_a_scope(form.text, typed)) match = MATCH_PART;
        if (match > best) best = match;
    }
    return best;
}
