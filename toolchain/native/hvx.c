// The HVX builtins as host functions.
#include "toolchain/native/builtin.h"

#define VLEN __HVX_LENGTH__
#include "gen/hvx_semantics.h"

typedef union Pair {
    __hexsim_pair whole;
    Vector halves[2];
} Pair;

INLINE Vector from_vector(__hexsim_vector vector) { return (Vector){.w = vector}; }
INLINE Vector from_predicate(__hexsim_vector bytes) { return (Vector){.b = (Bytes)bytes != 0}; }
INLINE Vector from_pair(__hexsim_pair both, bool high) { return (Pair){both}.halves[high]; }
INLINE __hexsim_vector to_vector(Vector vector) { return vector.w; }
INLINE __hexsim_pair to_pair(Vector low, Vector high) { return (Pair){.halves = {low, high}}.whole; }

// A host's vector has no room for V79's extension bits. So a ring holds those of the latest results, which are found
// again by their visible bytes.
static uint32_t key_of(Vector vector) {
    uint32_t key = 0;
    for (unsigned i = 0; i < VLEN / 4; i++) key += vector.uw[i] * (2 * i + 1);
    return key;
}

static void remember_extension(Vector vector, Vector extension) {
    unsigned at = ++__hexsim_qfloats.__count % __HEXSIM_QFLOATS;
    __hexsim_qfloats.__keys[at] = key_of(vector);
    memcpy(__hexsim_qfloats.__vectors[at], (Vector[]){vector, extension}, sizeof(Pair));
}

// One that is in use is kept from growing old. Any other vector has the bits that a load would leave.
static Vector recall_extension(Vector vector) {
    Vector extension = {0};
    for (uint32_t key = key_of(vector), age = 0; age < __HEXSIM_QFLOATS; age++) {
        unsigned at = (__hexsim_qfloats.__count - age) % __HEXSIM_QFLOATS;
        // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): bits are meant
        if (__hexsim_qfloats.__keys[at] != key || memcmp(__hexsim_qfloats.__vectors[at], &vector, VLEN) != 0) continue;
        memcpy(&extension, __hexsim_qfloats.__vectors[at] + VLEN, VLEN);
        if (age > __HEXSIM_QFLOATS / 2) remember_extension(vector, extension);
        break;
    }
    return extension;
}

#include "gen/native_hvx.inc"
