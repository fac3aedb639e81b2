// The floating-point formats that an instruction's syntax gives a vector's lanes, as numbers for people to read.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct FloatLanes {
    char name[5]; // as in "v1.qf32"
    uint8_t bytes, fraction_bits;
    uint8_t digits; // decimal ones, enough to tell any two values apart
    enum { LANES_IEEE, LANES_QFLOAT, LANES_F8 } kind;
} FloatLanes;

// Of sf, hf, bf, f8, qf32 or qf16. Otherwise NULL.
const FloatLanes *float_lanes_named(const char *name, size_t length);

// A qfloat is read as memory holds it, and as every register does before V79.
double float_lane_value(const FloatLanes *format, uint32_t bits);

// The bits of the nearest value.
uint32_t float_lane_bits(const FloatLanes *format, double value);

// One lane of a vector. `extension` is the register's extension bits as a Cpu keeps them, or NULL if it has none.
double float_lane_at(const FloatLanes *format, const uint8_t *vector, const uint8_t *extension, unsigned index);

// Sets a qfloat lane with its extension bits, to a value of the IEEE format of that size.
void set_extended_lane(const FloatLanes *format, uint8_t *vector, uint8_t *extension, unsigned index, double value);
