#include "debugger/gdb/request.h"

#include "base/allocate.h"

#include <ctype.h>

bool take_number(const char **text, char separator, uint32_t *number) {
    char *end;
    uint64_t value = strtoull(*text, &end, 16);
    if (!isxdigit((unsigned char)**text) || value > UINT32_MAX || *end != separator) return false;
    *number = value;
    *text = end + (separator != '\0');
    return true;
}

bool read_hex(const char *text, uint8_t *bytes, size_t size) {
    if (strlen(text) != 2 * size || text[strspn(text, "0123456789abcdefABCDEF")]) return false;
    for (size_t i = 0; i < size; i++) bytes[i] = strtoul((char[]){text[2 * i], text[2 * i + 1], '\0'}, NULL, 16);
    return true;
}

void print_hex(FILE *out, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) fprintf(out, "%02x", ((const uint8_t *)bytes)[i]);
}

static ssize_t send_console_text(void *context, const char *text, size_t size) {
    enum { PIECE = 1024 };
    Stub *stub = context;
    for (size_t done = 0; done < size; done += PIECE) {
        char packet[2 * PIECE + 2];
        FILE *out = allocated(fmemopen(packet, sizeof packet, "w"));
        fputc('O', out);
        print_hex(out, text + done, size - done < PIECE ? size - done : PIECE);
        fclose(out);
        connection_send(&stub->connection, packet, strlen(packet));
    }
    return (ssize_t)size;
}

FILE *open_console(Stub *stub) {
    return allocated(fopencookie(stub, "w", (cookie_io_functions_t){.write = send_console_text}));
}

bool take_thread(Stub *stub, const char *text, uint32_t *id) {
    *id = 0;
    return !strcmp(text, "-1") || (take_number(&text, '\0', id) && (!*id || thread_numbered(stub->machine, *id - 1)));
}
