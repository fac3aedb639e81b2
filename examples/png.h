// Writes a grey picture as an uncompressed PNG file.
#pragma once

#include "examples/freestanding.h"

enum { PNG_MAX_WIDTH = 4096 };

typedef struct PngChunk {
    size_t size;
    uint8_t bytes[PNG_MAX_WIDTH + 32];
} PngChunk;

static inline void png_append(PngChunk *chunk, const void *bytes, size_t size) {
    memcpy(chunk->bytes + chunk->size, bytes, size);
    chunk->size += size;
}

static inline void png_append_word(PngChunk *chunk, uint32_t word) {
    png_append(chunk, &(uint32_t){__builtin_bswap32(word)}, sizeof word);
}

static inline void png_begin(PngChunk *chunk, const char *type, uint32_t data_size) {
    chunk->size = 0;
    png_append_word(chunk, data_size);
    png_append(chunk, type, 4);
}

static inline bool png_end(PngChunk *chunk, int file) {
    uint32_t crc = UINT32_MAX;
    for (size_t i = 4; i < chunk->size; i++) {
        crc ^= chunk->bytes[i];
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    }
    png_append_word(chunk, ~crc);
    return write(file, chunk->bytes, chunk->size) == (long)chunk->size;
}

static inline bool png_write_chunk(int file, const char *type, const void *data, size_t size) {
    PngChunk chunk;
    png_begin(&chunk, type, size);
    png_append(&chunk, data, size);
    return png_end(&chunk, file);
}

static inline uint32_t png_adler(uint32_t adler, const uint8_t *bytes, size_t size) {
    uint32_t low = adler & 0xffff, high = adler >> 16;
    for (size_t i = 0; i < size; i++) {
        low += bytes[i];
        high += low;
    }
    return high % 65521 << 16 | low % 65521;
}

// Each row is one stored block of the zlib stream, in a chunk of its own. Returns false if a write fails.
static inline bool png_write(int file, const uint8_t *pixels, size_t stride, uint32_t width, uint32_t height) {
    const struct __attribute__((packed)) {
        uint32_t width, height;
        uint8_t depth, colour_type, compression, filter, interlace;
    } header = {.width = __builtin_bswap32(width), .height = __builtin_bswap32(height), .depth = 8};
    bool written = write(file, "\x89PNG\r\n\x1a\n", 8) == 8 && png_write_chunk(file, "IHDR", &header, sizeof header) &&
                   png_write_chunk(file, "IDAT", "\x78\x01", 2);

    uint32_t adler = 1;
    for (uint32_t y = 0; y < height && written; y++, pixels += stride) {
        uint32_t size = 1 + width; // A row starts with its filter type.
        const uint8_t block[] = {y == height - 1, size, size >> 8, ~size, ~size >> 8, 0};
        PngChunk chunk;
        png_begin(&chunk, "IDAT", sizeof block + width);
        png_append(&chunk, block, sizeof block);
        png_append(&chunk, pixels, width);
        adler = png_adler(adler, chunk.bytes + chunk.size - size, size);
        written = png_end(&chunk, file);
    }
    adler = __builtin_bswap32(adler);
    return written && png_write_chunk(file, "IDAT", &adler, sizeof adler) && png_write_chunk(file, "IEND", "", 0);
}
