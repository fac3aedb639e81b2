#include "examples/standalone/runtime.h"

#include <stdarg.h>

// A call's text goes out in one piece if it fits, so that the lines of threads do not mix.
typedef struct Output {
    int total, used;
    char bytes[256];
} Output;

typedef struct Field {
    bool left, zeros;
    int width;
} Field;

static void put(Output *out, char byte) {
    if (out->used == sizeof out->bytes) write(1, out->bytes, out->used), out->used = 0;
    out->bytes[out->used++] = byte;
    out->total++;
}

static void put_field(Output *out, Field field, const char *prefix, const char *text, int length) {
    int padding = field.width - length;
    for (const char *at = prefix; *at; at++) padding--;
    for (; !field.left && !field.zeros && padding > 0; padding--) put(out, ' ');
    while (*prefix) put(out, *prefix++);
    for (; !field.left && padding > 0; padding--) put(out, '0');
    while (length--) put(out, *text++);
    for (; padding > 0; padding--) put(out, ' ');
}

static void put_number(Output *out, Field field, const char *prefix, uint64_t value, unsigned base) {
    char digits[20], *end = digits + sizeof digits, *first = end;
    do *--first = "0123456789abcdef"[value % base];
    while (value /= base);
    put_field(out, field, prefix, first, end - first);
}

static void put_signed(Output *out, Field field, int64_t value) {
    put_number(out, field, value < 0 ? "-" : "", value < 0 ? -(uint64_t)value : (uint64_t)value, 10);
}

static void put_text(Output *out, Field field, const char *text) {
    int length = 0;
    while (text[length]) length++;
    put_field(out, field, "", text, length);
}

// Takes what follows a percent sign, and gives the rest of the format.
static const char *convert(Output *out, const char *format, va_list *values) {
    Field field = {0};
    int longs = 0;
    for (; *format == '-' || *format == '0'; format++) *(*format == '-' ? &field.left : &field.zeros) = true;
    for (; *format >= '0' && *format <= '9'; format++) field.width = 10 * field.width + *format - '0';
    for (; *format == 'l' || *format == 'z'; format++) longs++;
    switch (*format) {
    case '\0': return format;
    case 'c': put_field(out, field, "", &(char){(char)va_arg(*values, int)}, 1); break;
    case 's': put_text(out, field, va_arg(*values, const char *)); break;
    case 'p': put_number(out, field, "0x", (uintptr_t)va_arg(*values, void *), 16); break;
    case 'd':
    case 'i': put_signed(out, field, longs == 2 ? va_arg(*values, int64_t) : va_arg(*values, int32_t)); break;
    case 'u':
    case 'x':
        put_number(out, field, "", longs == 2 ? va_arg(*values, uint64_t) : va_arg(*values, uint32_t),
                   *format == 'x' ? 16 : 10);
        break;
    default: put(out, *format);
    }
    return format + 1;
}

int printf(const char *format, ...) {
    Output out;
    out.total = out.used = 0;
    va_list values;
    va_start(values, format);
    while (*format) {
        if (*format == '%')
            format = convert(&out, format + 1, &values);
        else
            put(&out, *format++);
    }
    va_end(values);
    return write(1, out.bytes, out.used) < 0 ? -1 : out.total;
}
