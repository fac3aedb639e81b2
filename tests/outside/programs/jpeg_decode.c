// Usage: jpeg_decode FILE COUNT. Decodes the picture COUNT times and prints a checksum.
#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_JPEG
#define STBI_NO_SIMD
#define STBI_NO_THREAD_LOCALS
#include <stb/stb_image.h>

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    uint32_t hash = 0;
    for (long count = strtol(argv[2], NULL, 10); count > 0; count--) {
        int width, height, channels;
        uint8_t *pixels = stbi_load(argv[1], &width, &height, &channels, 0);
        if (!pixels) return 1;
        // Every byte of the last picture counts, and a sample of the others, so that the time is the decoder's.
        for (int i = 0; i < width * height * channels; i += count == 1 ? 1 : 97) hash = hash * 31 + pixels[i];
        stbi_image_free(pixels);
    }
    printf("%08x\n", hash);
}
