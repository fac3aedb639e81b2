// Planted bugs, of which the first argument picks one. A comment "// NAME: TITLE" is on the line at which the checker
// must find it, and "// NAME made" or "// NAME freed" on a line that the report must name too.
#include <hexagon_types.h>
#include <hexsim_check.h>
#include <hvx_hexagon_protos.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define VLEN ((int)sizeof(HVX_Vector))
#define APART __attribute__((noinline, disable_tail_calls))

typedef struct Bug {
    const char *name;
    void (*run)(void);
    const struct Bug *next;
} Bug;
static const Bug *bugs;

// A packet has one line, so the call keeps the first statement out of the prologue's packet.
#define BUG(name)                                                        \
    __attribute__((always_inline)) static inline void name##_body(void); \
    APART static void name(void) { act(), name##_body(); }               \
    __attribute__((constructor)) static void name##_list(void) {         \
        static Bug bug = {#name, name};                                  \
        bug.next = bugs, bugs = &bug;                                    \
    }                                                                    \
    static inline void name##_body(void)

// These keep the optimiser from seeing the bugs.
#define hidden(value)                                   \
    ({                                                  \
        __auto_type hidden_ = (value);                  \
        __asm__ volatile("" : "+r"(hidden_)::"memory"); \
        hidden_;                                        \
    })
static volatile int sink;
APART static void act(void) { sink++; }

// The heap.

BUG(store_past) {
    int *words = hidden(malloc(40));                   // store_past made
    for (int i = 0; i < hidden(11); i++) words[i] = i; // store_past: heap overrun
}

BUG(load_past) {
    char *text = hidden(calloc(13, 1)); // load_past made
    sink = text[13];                    // load_past: heap overrun
}

BUG(store_before) {
    short *halves = hidden(malloc(1 << 20)); // store_before made
    halves[-1] = 1;                          // store_before: heap overrun
}

BUG(vector_store_past) {
    HVX_Vector *row = hidden(memalign(VLEN, 3 * VLEN - 8));    // vector_store_past made
    for (int i = 0; i < hidden(3); i++) row[i] = Q6_V_vzero(); // vector_store_past: heap overrun
}

BUG(vector_load_past) {
    static HVX_Vector kept;
    HVX_Vector *row;
    posix_memalign((void **)&row, VLEN, 2 * VLEN); // vector_load_past made
    *hidden(&kept) = hidden(row)[2];               // vector_load_past: heap overrun
}

BUG(masked_store_past) {
    HVX_Vector *row = hidden(aligned_alloc(VLEN, 20));
    Q6_vmem_QRIV(Q6_Q_vsetq_R(hidden(21)), row, Q6_V_vzero()); // masked_store_past: heap overrun
}

BUG(copy_past) {
    char *to = hidden(malloc(100));
    memset(to, 1, hidden(101)); // copy_past: heap overrun
}

BUG(read_past) {
    char *buffer = hidden(malloc(8));
    sink = read(0, buffer, 9); // read_past: heap overrun
}

BUG(use_freed) {
    int *words = hidden(calloc(4, 4)); // use_freed made
    free(words);                       // use_freed freed
    for (int i = 0; i < 1000; i++) free(hidden(malloc(16)));
    sink = hidden(words)[1]; // use_freed: use after free
}

BUG(use_reallocated) {
    int *words = hidden(malloc(8));
    hidden(realloc(words, 12)); // use_reallocated freed
    *hidden(words) = 1;         // use_reallocated: use after free
}

BUG(free_twice) {
    void *block = hidden(malloc(8)); // free_twice made
    free(block);                     // free_twice freed
    free(hidden(block));             // free_twice: double free
}

BUG(free_inside) {
    char *block = hidden(malloc(32)); // free_inside made
    free(block + 4);                  // free_inside: bad free
}

BUG(free_global) {
    free(hidden((void *)&sink)); // free_global: bad free
}

APART static void *from_pool(unsigned size) {
    static char pool[256] __attribute__((aligned(8))), *next;
    if (!next) hexsim_mark_forbidden(next = pool, sizeof pool);
    char *block = next + 8;
    next = block + size;
    hexsim_mark_allocated(block, size);
    return block;
}

BUG(pool_past) {
    char *first = from_pool(16); // pool_past made
    from_pool(16);
    hidden(first)[16] = 1; // pool_past: heap overrun
}

BUG(pool_freed) {
    char *block = from_pool(16);
    hexsim_mark_freed(block); // pool_freed freed
    *hidden(block) = 1;       // pool_freed: use after free
}

// The stack.

APART static int *address_of_local(void) {
    int local[8] = {0};
    return hidden(&local[0]);
}

BUG(use_returned) {
    sink = *address_of_local(); // use_returned: access below the stack pointer
}

APART static int recurse(int depth) { // recurse_for_ever: stack overflow
    char frame[1000];
    return *hidden(frame + 0) = (char)recurse(depth + 1);
}

#pragma clang diagnostic ignored "-Winfinite-recursion"
BUG(recurse_for_ever) { recurse(0); }

APART static void *take_much(void *unused) { // overflow_thread: stack overflow
    char frame[1 << 20];
    *hidden(frame + 0) = 1;
    return unused;
}

BUG(overflow_thread) {
    pthread_t thread;
    pthread_create(&thread, NULL, take_much, NULL);
    pthread_join(thread, NULL);
}

// Undefined values.

BUG(branch_on_heap) {
    int *words = hidden(malloc(8));
    words[0] = 1;
    if (hidden(words)[1] == 12345) // branch_on_heap: branch on an undefined value
        act();
}

APART static void dirty_stack(void) { memset(hidden((char[256]){0} + 0), 1, 256); }
APART static void branch_in_frame(void) {
    int local;
    if (*hidden(&local) > 5) // branch_on_local: branch on an undefined value
        act();
}

BUG(branch_on_local) {
    dirty_stack();
    branch_in_frame();
}

BUG(branch_on_alloca) {
    dirty_stack();
    char array[hidden(100)];
    if (hidden(array + 0)[50]) // branch_on_alloca: branch on an undefined value
        act();
}

BUG(branch_on_sum) {
    unsigned *words = hidden(malloc(400)), sum = 0;
    for (int i = 0; i < 99; i++) words[i] = i;
    for (int i = 0; i < hidden(100); i++) sum = sum * 31 + hidden(words)[i];
    if (sum == 0x12345678) // branch_on_sum: branch on an undefined value
        act();
}

BUG(branch_on_float) {
    double *numbers = hidden(malloc(16));
    if (numbers[0] * 3 + 1 > 2) // branch_on_float: branch on an undefined value
        act();
}

BUG(branch_on_field) {
    struct {
        unsigned set : 3, unset : 2;
    } *fields = hidden(malloc(4));
    fields->set = 5;
    if (hidden(fields)->set != 5) act();
    if (hidden(fields)->unset) // branch_on_field: branch on an undefined value
        act();
}

BUG(branch_on_copy) {
    char *from = hidden(malloc(300)), *to = hidden(calloc(300, 1));
    memset(from, 0, 200);
    memcpy(to + 1, from, hidden(299));
    if (to[200]) act();
    if (to[201]) // branch_on_copy: branch on an undefined value
        act();
}

BUG(branch_after_short_read) {
    char *buffer = hidden(malloc(16));
    sink = read(0, buffer, 16);
    if (buffer[0] == 'x') act();
    if (buffer[10] == 'x') // branch_after_short_read: branch on an undefined value
        act();
}

BUG(index_undefined) {
    static int table[256];
    unsigned char *index = hidden(malloc(1));
    sink = hidden(table + 0)[*index]; // index_undefined: undefined address
}

BUG(size_undefined) {
    hidden(malloc(*(unsigned char *)hidden(malloc(1)))); // size_undefined: undefined argument
}

BUG(write_undefined) {
    char *line = hidden(malloc(8));
    memset(line, 'a', 3);
    write(1, hidden(line), 8); // write_undefined: undefined bytes in a call
}

// The padding of a row goes through arithmetic and a permute, and only the last branch is on a lane that it reaches.
BUG(branch_on_lane) {
    static HVX_Vector out;
    short *row = hidden(memalign(VLEN, 20)), *lanes = (short *)&out;
    memset(row, 1, 20);
    HVX_Vector v = *hidden((HVX_Vector *)row);
    out = Q6_V_vror_VR(Q6_Vh_vadd_VhVh(v, v), 4);
    if (hidden(lanes)[7] == 8) act();
    if (hidden(lanes)[VLEN / 2 - 1] == 8) act();
    if (hidden(lanes)[8] == 8) // branch_on_lane: branch on an undefined value
        act();
}

BUG(write_lane) {
    HVX_Vector *out = hidden(memalign(VLEN, VLEN));
    Q6_vmem_QRIV(Q6_Q_vsetq_R(VLEN - 1), out, Q6_V_vsplat_R(0x20202020));
    write(1, hidden(out), VLEN); // write_lane: undefined bytes in a call
}

// Once the loop has been compiled.
BUG(late_lane) {
    enum { COUNT = 3000 };
    HVX_Vector *in = hidden(memalign(VLEN, COUNT * VLEN)), *out = hidden(memalign(VLEN, COUNT * VLEN));
    memset(in, 1, COUNT * VLEN);
    hexsim_mark_undefined((char *)&in[COUNT - 5] + 9, 1);
    for (int i = 0; i < COUNT; i++) out[i] = Q6_Vb_vadd_VbVb(in[i], in[i]);
    hexsim_expect_defined(out, (COUNT - 5) * VLEN + 9);
    hexsim_expect_defined((char *)&out[COUNT - 5] + 10, 5 * VLEN - 10);
    hexsim_expect_defined(out, COUNT * VLEN); // late_lane: undefined bytes in a call
}

// HVX's own.

BUG(load_misaligned) {
    static HVX_Vector kept;
    HVX_Vector *row = hidden(calloc(4, VLEN));
    *hidden(&kept) = row[1]; // load_misaligned: misaligned vector load
}

BUG(store_misaligned) {
    static HVX_Vector rows[4];
    HVX_Vector shifted = Q6_V_valign_VVR(hidden(rows + 0)[0], rows[1], 9);
    *hidden((HVX_Vector *)((char *)&rows[2] + 4)) = shifted; // store_misaligned: misaligned vector store
}

BUG(saturate) {
    static HVX_Vector row;
    for (int i = 0; i < VLEN / 2; i++) ((short *)&row)[i] = i == 5 ? 16384 : -16384;
    HVX_Vector v = *hidden(&row);
    *hidden(&row) = Q6_Vh_vadd_VhVh_sat(v, v); // saturate: saturation
}

BUG(scatter) {
    static HVX_Vector table[2];
    Q6_vscatter_RMVwV((size_t)hidden(table + 0), VLEN - 1, Q6_V_vzero(), Q6_V_vzero()); // scatter: scatter outside VTCM
}

BUG(leak) {
    static void *kept;
    *hidden(&kept) = malloc(10);
    for (int i = 0; i < hidden(3); i++) *(int *)hidden(malloc(100)) = 0; // leak: memory leak
    hidden(kept);
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        for (const Bug *bug = bugs; bug; bug = bug->next)
            if (!strcmp(argv[i], bug->name)) bug->run();
}
