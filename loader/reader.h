// Takes DWARF's numbers from bytes that may be damaged.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Past its end it gives zeros.
typedef struct Reader {
    const uint8_t *next, *end;
} Reader;

static inline uint32_t take(Reader *reader, unsigned bytes) {
    uint32_t value = 0;
    for (unsigned i = 0; i < bytes && reader->next < reader->end; i++) value |= (uint32_t)*reader->next++ << 8 * i;
    return value;
}

static inline uint32_t take_leb(Reader *reader, bool is_signed) {
    uint32_t value = 0, byte, weight = 1;
    do {
        byte = take(reader, 1);
        value += (byte & 0x7f) * weight;
        weight <<= 7;
    } while (byte & 0x80);
    return is_signed && byte & 0x40 ? value - weight : value;
}

// The next so many bytes, as a reader of their own.
static inline Reader take_block(Reader *reader, uint32_t size) {
    Reader block = {reader->next, size < reader->end - reader->next ? reader->next + size : reader->end};
    reader->next = block.end;
    return block;
}
