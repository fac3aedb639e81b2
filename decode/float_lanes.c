#include "decode/float_lanes.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

const FloatLanes *float_lanes_named(const char *name, size_t length) {
    static const FloatLanes formats[] = {
        {"sf", 4, 23, 9, LANES_IEEE}, {"hf", 2, 10, 5, LANES_IEEE},     {"bf", 2, 7, 4, LANES_IEEE},
        {"f8", 1, 3, 3, LANES_F8},    {"qf32", 4, 23, 9, LANES_QFLOAT}, {"qf16", 2, 10, 5, LANES_QFLOAT},
    };
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (strlen(formats[i].name) == length && !memcmp(formats[i].name, name, length)) return &formats[i];
    return NULL;
}

static int exponent_bits(const FloatLanes *format) { return 8 * format->bytes - 1 - format->fraction_bits; }
static int top_exponent(const FloatLanes *format) { return (1 << exponent_bits(format)) - 1; }
static int bias(const FloatLanes *format) { return top_exponent(format) / 2 + (format->kind == LANES_F8); }
static uint32_t sign_bit(const FloatLanes *format) { return 1U << (8 * format->bytes - 1); }

static int32_t qfloat_mantissa(const FloatLanes *format, uint32_t bits) {
    int unused = 32 - 8 * format->bytes;
    return (int32_t)(bits << unused) >> (unused + exponent_bits(format));
}

double float_lane_value(const FloatLanes *format, uint32_t bits) {
    int scale = bias(format) + format->fraction_bits, top = top_exponent(format);
    if (format->kind == LANES_QFLOAT) return ldexp(2 * qfloat_mantissa(format, bits) + 1, (int)(bits & top) - scale);
    uint32_t unit = 1U << format->fraction_bits, fraction = bits & (unit - 1);
    int field = (int)(bits >> format->fraction_bits & top);
    bool negative = bits & sign_bit(format);
    if (format->kind == LANES_F8 && negative && !field && !fraction) return NAN;
    double magnitude = ldexp(fraction + (field ? unit : 0), (field ?: 1) - scale);
    if (format->kind == LANES_IEEE && field == top) magnitude = fraction ? NAN : INFINITY;
    return negative ? -magnitude : magnitude;
}

uint32_t float_lane_bits(const FloatLanes *format, double value) {
    int scale = bias(format) + format->fraction_bits, top = top_exponent(format);
    bool is_qfloat = format->kind == LANES_QFLOAT;
    uint32_t unit = 1U << format->fraction_bits, sign = signbit(value) ? sign_bit(format) : 0;
    if (isnan(value)) return format->kind == LANES_F8 ? sign_bit(format) : sign_bit(format) - 1;
    int field = (int)fmin(fmax(logb(value) + bias(format), !is_qfloat), top);
    double significand = fmin(ldexp(fabs(value), scale - field), 2 * unit);
    if (is_qfloat) {
        uint32_t mantissa = (uint32_t)fmin(significand / 2, unit - 1);
        return ((sign ? ~mantissa : mantissa) << exponent_bits(format) | (uint32_t)field) & (2 * sign_bit(format) - 1);
    }
    uint32_t magnitude = (uint32_t)(field - 1) * unit + (uint32_t)(significand - remainder(significand, 1));
    if (format->kind == LANES_IEEE) return sign | (magnitude < top * unit ? magnitude : top * unit);
    return magnitude >= sign_bit(format) ? sign_bit(format) : magnitude ? sign | magnitude : 0;
}

// hvx/extended_qfloat.h describes the bits.
double float_lane_at(const FloatLanes *format, const uint8_t *vector, const uint8_t *extension, unsigned index) {
    uint32_t bits = 0;
    size_t at = (size_t)index * format->bytes, last = at + format->bytes - 1;
    memcpy(&bits, vector + at, format->bytes);
    if (!extension || format->kind != LANES_QFLOAT) return float_lane_value(format, bits);
    int32_t mantissa = 2 * qfloat_mantissa(format, bits) + !extension[last], limit = 2 << format->fraction_bits;
    int exponent = (int)(bits & top_exponent(format)) - bias(format), rounded_up = extension[last - 1];
    if (format->bytes == 4 && extension[at + 1]) exponent += bits & 0x80 ? -256 : 256;
    if (exponent == (format->bytes == 4 ? 256 : 16) && (mantissa == limit - 1 || mantissa == -limit))
        return copysign((mantissa < 0) == rounded_up ? INFINITY : NAN, mantissa);
    return copysign(ldexp(mantissa + rounded_up, exponent - format->fraction_bits), mantissa);
}

void set_extended_lane(const FloatLanes *format, uint8_t *vector, uint8_t *extension, unsigned index, double value) {
    size_t at = (size_t)index * format->bytes, last = at + format->bytes - 1;
    int exponent = format->bytes == 4 ? 256 : 16;
    uint32_t mantissa = (2U << format->fraction_bits) - 1, flipped = signbit(value) ? UINT32_MAX : 0;
    if (isfinite(value)) {
        exponent = (int)fmax(logb(value), -bias(format));
        mantissa = (uint32_t)ldexp(fabs(value), format->fraction_bits - exponent);
    }
    mantissa ^= flipped;
    uint32_t bits =
        mantissa >> 1 << exponent_bits(format) | (uint32_t)((exponent + bias(format)) & top_exponent(format));
    memcpy(vector + at, &bits, format->bytes);
    extension[last] = !(mantissa & 1);
    extension[last - 1] = extension[at] = (flipped & 1) != (isnan(value) != 0);
    if (format->bytes == 4) extension[at + 1] = !isfinite(value);
}
