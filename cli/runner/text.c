#include "cli/runner/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

char *formatted(const char *format, ...) {
    char *string;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&string, format, arguments);
    va_end(arguments);
    return allocated(length < 0 ? NULL : string);
}

Text text_read(const char *path) {
    Text text = {0};
    FILE *in = fopen(path, "re");
    if (!in && errno == ENOMEM) out_of_memory();
    if (!in) return text;
    FILE *out = text_writer(&text);
    char block[BUFSIZ];
    while (!feof(in) && !ferror(in)) fwrite(block, 1, fread(block, 1, sizeof block, in), out);
    int error = ferror(in) ? errno : 0;
    fclose(in);
    fclose(out);
    if (!error) return text;
    free(text.bytes);
    errno = error;
    return (Text){0};
}

int text_descriptor(Text text) {
    int descriptor = memfd_create("text", MFD_CLOEXEC);
    if (descriptor < 0 || pwrite(descriptor, text.bytes, text.size, 0) == (ssize_t)text.size) return descriptor;
    close(descriptor);
    return -1;
}

bool text_normalise(Text *text) {
    static const char mark[] = "\xef\xbb\xbf";
    char *bytes = allocated(realloc(text->bytes, text->size + 2));
    size_t size = 0;
    for (size_t i = strncmp(bytes, mark, strlen(mark)) == 0 ? strlen(mark) : 0; i < text->size; i++)
        if (bytes[i] != '\r' || bytes[i + 1] != '\n') bytes[size++] = bytes[i];
    bool unended = size && bytes[size - 1] != '\n', changed = unended || size != text->size;
    if (unended) bytes[size++] = '\n';
    bytes[size] = '\0';
    *text = (Text){bytes, size};
    return changed;
}

// What stands for a character that has a meaning in the syntax, or NULL.
static const char *replacement(wchar_t character, Syntax syntax) {
    bool xml = syntax == SYNTAX_XML || syntax == SYNTAX_XML_NAME,
         lines = syntax == SYNTAX_LINES || syntax == SYNTAX_XML;
    switch (character) {
    case '\n': return lines ? "\n" : NULL;
    case '\t': return lines ? "\t" : NULL;
    case '&': return xml ? "&amp;" : NULL;
    case '<': return xml ? "&lt;" : NULL;
    case '>': return xml ? "&gt;" : NULL;
    case '"': return xml ? "&quot;" : NULL;
    case '#': return syntax == SYNTAX_TAP_NAME ? "\\#" : NULL;
    case '\'': return syntax == SYNTAX_SHELL ? "\\'" : NULL;
    case '\\': return lines ? NULL : "\\\\"; // so that two names never read the same
    default: return NULL;
    }
}

void put_text(Text text, Syntax syntax, FILE *out) {
    for (size_t at = 0, length; at < text.size; at += length) {
        wchar_t character = 0;
        length = mbrtowc(&character, text.bytes + at, text.size - at, &(mbstate_t){0});
        if (replacement(character, syntax)) {
            fputs(replacement(character, syntax), out);
        } else if (iswprint(character)) {
            fwrite(text.bytes + at, 1, length, out);
        } else {
            fprintf(out, "\\x%02x", (unsigned char)text.bytes[at]);
            length = 1;
        }
    }
}

void put_string(const char *string, Syntax syntax, FILE *out) {
    put_text((Text){(char *)string, strlen(string)}, syntax, out);
}

void put_word(const char *word, FILE *out) {
    static const char harmless[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
    Text escaped;
    FILE *writer = text_writer(&escaped);
    put_string(word, SYNTAX_SHELL, writer);
    fclose(writer);
    if (*word && !word[strspn(word, harmless)])
        fputs(word, out);
    else
        fprintf(out, "%s'%s'", strchr(escaped.bytes, '\\') ? "$" : "", escaped.bytes);
    free(escaped.bytes);
}
