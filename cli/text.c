#include "cli/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

char *formatted(const char *format, ...) {
    char *string;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&string, format, arguments);
    va_end(arguments);
    return allocated(length < 0 ? NULL : string);
}

char *path_from(const char *folder, const char *path) {
    return *path == '/' ? formatted("%s", path) : formatted("%s/%s", folder, path);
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
