// Runs on the host. Usage: halide_generator TARGET. Writes pipeline.o and pipeline.h: an unsharp mask.
#include <Halide.h>

using namespace Halide;
using namespace Halide::ConciseCasts;

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    ImageParam input(UInt(8), 2);
    Var x, y;
    Func rows, blurred, sharpened;
    rows(x, y) = u16(input(x, y)) + 2 * u16(input(x + 1, y)) + input(x + 2, y);
    blurred(x, y) = u8((rows(x, y) + 2 * rows(x, y + 1) + rows(x, y + 2) + 8) >> 4);
    sharpened(x, y) = u8_sat(2 * i16(input(x + 1, y + 1)) - blurred(x, y));
    sharpened.vectorize(x, 128);
    sharpened.compile_to_file("pipeline", {input}, "pipeline", Target(argv[1]));
}
