// Runs on the host. Writes picture.jpg, with the gradients, edges and grain of a photograph.
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb/stb_image_write.h>
#include <stdint.h>

enum { WIDTH = 320, HEIGHT = 240, QUALITY = 85 };

int main(void) {
    static uint8_t pixels[HEIGHT][WIDTH][3];
    uint32_t noise = 1;
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            noise = noise * 1664525 + 1013904223;
            int grain = (int)(noise >> 24) * y / (4 * HEIGHT);
            int ring = ((x - 110) * (x - 110) + (y - 90) * (y - 90)) / 700 % 2;
            pixels[y][x][0] = (uint8_t)(x * 120 / WIDTH + 60 * ring + grain);
            pixels[y][x][1] = (uint8_t)(y * 150 / HEIGHT + 40 * ((x / 37 + y / 29) % 2) + grain);
            pixels[y][x][2] = (uint8_t)(190 - (x + y) * 150 / (WIDTH + HEIGHT) + grain);
        }
    }
    return !stbi_write_jpg("picture.jpg", WIDTH, HEIGHT, 3, pixels, QUALITY);
}
