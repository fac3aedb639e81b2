// Functions for tests/library/ to call. It is built both for Linux and, with STANDALONE, for bare metal.
#ifdef STANDALONE
#include "examples/standalone/runtime.h"
#else
#include "tests/guests/guest.h"

long write_byte(int descriptor) { return write(descriptor, "x", 1); }
long try_fork(void) { return system_call(220, 17); }
long open_name(const char *name) { return system_call(56, -100, name, 0); }
long make_file(long size) { return system_call(46, system_call(279, "file", 0), 0, size, 0); }
long set_umask(int mask) { return system_call(166, mask); }
long map_bytes(size_t size) { return system_call(222, 0, size, 3, 0x22, -1); }
long wait_for_ever(void) { return system_call(98, &(int){0}, 0, 0, 0); }
long sleep_long(void) { return system_call(73, 0, 0, &(int64_t[2]){1000}); }
#endif

uint32_t total = 100;

uint32_t accumulate(uint32_t amount) { return total += amount; }
uint32_t load(const volatile uint32_t *address) { return *address; }
void store(volatile uint32_t *address, uint32_t value) { *address = value; }

void fill(volatile uint8_t *bytes, uint32_t size, uint8_t value) {
    while (size--) *bytes++ = value;
}

uint64_t weigh(uint32_t a, uint64_t b, uint32_t c, uint32_t d, uint32_t e, uint32_t f) {
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f;
}

uint32_t sum_loads(const volatile uint32_t *address, uint32_t count) {
    uint32_t sum = 0;
    while (count--) sum += *address;
    return sum;
}

uint32_t scramble(uint32_t state, uint32_t rounds) {
    while (rounds--) state = (state ^ state >> 15) * 0x2c1b3c6d + 1;
    return state;
}

void double_vector(HVX_Vector *to, const HVX_Vector *from) { *to = Q6_Vw_vadd_VwVw(*from, *from); }

// These need exact packets.
__asm__(".text\n"
        ".globl load_and_store, store_and_load, store_masked, trap_seven, three_packets, round_up_and_load, spin\n"
        "load_and_store: { r2 = memw(r0); memw(r1) = r2 }\n"
        "                { r0 = r2; jumpr lr }\n"
        "store_and_load: { memw(r0) = r2; r2 = memw(r1) }\n"
        "                { r0 = r2; jumpr lr }\n"
        "store_masked:   { if (q0) vmem(r0) = v0 }\n"
        "                jumpr lr\n"
        "trap_seven:     trap0(#7)\n"
        "                { r0 = add(r0,#1); jumpr lr }\n"
        "three_packets:  { r0 = #1; r1 = #2 }\n"
        "                v1 = vsplat(r1)\n"
        "                jumpr lr\n"
        "round_up_and_load: r1 = ##0xc00000\n"
        "                usr = r1\n"
        "                r0 = memw(r0)\n"
        "                { r0 = usr; jumpr lr }\n"
        "spin:           jump spin\n");

int main(void) { return (int)total - 58; }
