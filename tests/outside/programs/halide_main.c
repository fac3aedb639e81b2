// Runs the pipeline of halide_generator.cpp on noise, and checks it against plain C.
#include <HalideRuntime.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 512, HEIGHT = 64, STRIDE = WIDTH + 128 };

int pipeline(halide_buffer_t *input, halide_buffer_t *output);

// What the pipeline expects of an operating system and of Halide's runtime.
int qurt_hvx_lock(int mode) { return 0; }
int qurt_hvx_unlock(void) { return 0; }
void halide_error(void *context, const char *message) { abort(); }
int halide_msan_annotate_memory_is_initialized(void *user_context, const void *ptr, uint64_t len) { return 0; }
char *halide_string_to_string(char *to, char *end, const char *from) { return to; }

static _Alignas(128) uint8_t input[HEIGHT + 2][STRIDE], output[HEIGHT][WIDTH];

static int sharpened(int x, int y) {
    int sum = 8;
    for (int dy = 0; dy < 3; dy++)
        for (int dx = 0; dx < 3; dx++) sum += input[y + dy][x + dx] << (dx == 1) << (dy == 1);
    int value = 2 * input[y + 1][x + 1] - (sum >> 4);
    return value < 0 ? 0 : value > 255 ? 255 : value;
}

int main(void) {
    for (int y = 0; y < HEIGHT + 2; y++)
        for (int x = 0; x < STRIDE; x++) input[y][x] = (uint8_t)(random() >> 8);
    halide_dimension_t in[] = {{0, STRIDE, 1, 0}, {0, HEIGHT + 2, STRIDE, 0}};
    halide_dimension_t out[] = {{0, WIDTH, 1, 0}, {0, HEIGHT, WIDTH, 0}};
    struct halide_type_t byte = {halide_type_uint, 8, 1};
    if (pipeline(&(halide_buffer_t){.host = input[0], .type = byte, .dimensions = 2, .dim = in},
                 &(halide_buffer_t){.host = output[0], .type = byte, .dimensions = 2, .dim = out}))
        return 2;

    uint32_t hash = 0;
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            if (output[y][x] != sharpened(x, y)) return 1;
            hash = hash * 31 + output[y][x];
        }
    }
    printf("%08x\n", hash);
}
