// Correct code that looks wrong to a careless checker. It exits with 0.
#define _GNU_SOURCE
#include <alloca.h>
#include <assert.h>
#include <errno.h>
#include <hexagon_types.h>
#include <hvx_hexagon_protos.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

#define VLEN ((int)sizeof(HVX_Vector))
#define APART __attribute__((noinline))

static volatile int zero;

// Each string ends with its block, at every offset, and again in a buffer whose rest is undefined.
APART static void strings(void) {
    for (int length = 0; length < 40; length++) {
        for (int offset = 0; offset < 8; offset++) {
            char *block = malloc(offset + length + 1), *text = block + offset, *copy = malloc(length + 1), local[64];
            memset(text, 'a', length);
            text[length] = zero;
            assert(strlen(strcpy(copy, text)) == (size_t)length &&
                   strlen(strcpy(local + offset, text)) == (size_t)length);
            assert(!strchr(text, 'b') && !strchr(local + offset, 'b') && !memchr(text, 'b', length));
            assert(strnlen(text, 1000) == (size_t)length && strspn(text, "a") + strcspn(text, "bc") == 2U * length);
            assert(!strstr(text, "ab") && !strstr(text, "aaaaaab") && !strrchr(text, 'b') && !strcmp(text, copy));
            assert(!memcmp(memmove(copy, text, length), text, length) && !strncmp(strncpy(local, text, 50), text, 60));
            assert(strlcpy(local, text, sizeof local) == (size_t)length && memccpy(copy, text, 0, length + 1));
            assert(snprintf(local, sizeof local, "%s%d%g", text, 1, 0.5) == length + 4);
            free(strdup(text));
            free(copy);
            free(block);
        }
    }
}

typedef struct Padded {
    char tag;
    double weight;
    unsigned low : 3, unset : 7, high : 5;
    union {
        char small;
        long long large;
    } value;
} Padded;

APART static Padded padded(int number) {
    Padded made;
    made.tag = 'p', made.weight = number, made.low = number & 7, made.high = 9, made.value.small = 3;
    return made;
}

static int by_weight(const void *a, const void *b) {
    return ((const Padded *)b)->weight > ((const Padded *)a)->weight ? 1 : -1;
}

APART static void structures(void) {
    Padded *all = NULL;
    for (int i = 0; i < 300; i++) (all = reallocarray(all, i + 1, sizeof *all))[i] = padded(i);
    qsort(all, 300, sizeof *all, by_weight);
    for (int i = 0; i < 300; i++) {
        all[i].high += 2;
        assert(all[i].low == (299 - i) % 8 && all[i].high == 11 && all[i].value.small == 3);
    }
    free(all);
}

APART static void allocator(void) {
    volatile size_t huge = SIZE_MAX - 100;
    void *volatile block = malloc(huge);
    assert(!block && !(block = calloc(huge, 16)) && errno == ENOMEM);
    void *aligned;
    assert(posix_memalign(&aligned, zero + 24, 8) == EINVAL && !posix_memalign(&aligned, 1 << 17, 8));
    assert((uintptr_t)aligned % (1 << 17) == 0 && !(block = realloc(aligned, huge)));
    memset(aligned, 1, malloc_usable_size(aligned));
    free(aligned);
    for (int i = 0; i < 300; i++) {
        size_t size = (size_t)i * i * 3;
        char *volatile zeros = calloc(size + 1, 1);
        assert(!zeros[0] && !zeros[size]);
        zeros[0] = zeros[size] = 1;
        free(zeros);
    }
}

static va_list kept_list;
APART static int first_of(int count, ...) {
    va_start(kept_list, count);
    int first = va_arg(kept_list, int);
    va_end(kept_list);
    return first;
}

static jmp_buf way_back;
APART static void descend(int depth) {
    int *volatile room = alloca(depth * 16 + 4);
    *room = depth;
    if (!depth) longjmp(way_back, 1);
    descend(*room - 1);
}

APART static void frames(void) {
    volatile int rounds = 0;
    setjmp(way_back);
    if (rounds++ < 20) descend(rounds);
    for (int i = 0; i < 50; i++) {
        int array[i + 1], *volatile view = array;
        array[0] = 1, array[i] = 2;
        assert(view[i] == first_of(1, 2));
    }
}

// A row's last vector is partly padding, which goes through everything and is then masked away.
APART static void padding(int width) {
    uint8_t *in = memalign(VLEN, width), *out = memalign(VLEN, width);
    for (int x = 0; x < width; x++) in[x] = x % 100;
    HVX_Vector sums = Q6_V_vzero();
    for (int x = 0; x < width; x += VLEN) {
        HVX_VectorPred is_inside = Q6_Q_vsetq2_R(width - x < VLEN ? width - x : VLEN);
        HVX_Vector v = *(HVX_Vector *)(in + x);
        HVX_VectorPair wide = Q6_Wuh_vmpy_VubRub(v, 0x04040404);
        HVX_Vector twice = Q6_Vub_vasr_VhVhR_sat(Q6_V_hi_W(wide), Q6_V_lo_W(wide), 1);
        twice = Q6_Vb_vshuff_Vb(Q6_Vb_vdeal_Vb(Q6_V_vmux_QVV(Q6_Q_vcmp_gt_VubVub(twice, v), twice, v)));
        Q6_vmem_QRIV(is_inside, (HVX_Vector *)(out + x), twice);
        sums = Q6_Vuw_vrmpyacc_VuwVubRub(sums, Q6_V_vand_QV(is_inside, v), 0x01010101);
    }
    unsigned total = 0;
    for (int i = 0; i < VLEN / 4; i++) total += Q6_R_vextract_VR(sums, 4 * i);
    for (int x = 0; x < width; x++) assert(out[x] == x % 100 * 2), total -= x % 100;
    assert(!total);
    free(in);
    free(out);
}

static HVX_Vector rounded(const uint8_t *at) { return *(const HVX_Vector *)at; }

// The manual's unaligned load and store.
APART static void unaligned(int offset) {
    uint8_t *from = malloc(4 * VLEN), *to = malloc(VLEN + offset), *at = to + offset;
    for (int i = 0; i < 4 * VLEN; i++) from[i] = i;
    HVX_Vector v = Q6_V_valign_VVR(rounded(from + offset + VLEN), rounded(from + offset), (size_t)from + offset);
    HVX_VectorPred is_before = Q6_Q_vsetq_R((size_t)at);
    v = Q6_V_vlalign_VVR(v, v, (size_t)at);
    Q6_vmem_QnRIV(is_before, (HVX_Vector *)at, v);
    Q6_vmem_QRIV(is_before, (HVX_Vector *)at + 1, v);
    assert(!memcmp(at, from + offset, VLEN));
    free(from);
    free(to);
}

static void *work(void *result) {
    char *text;
    assert(asprintf(&text, "%d", *(int *)result) == 1);
    frames(), structures();
    return text;
}

APART static void threads(void) {
    for (int round = 0; round < 3; round++) {
        pthread_t thread;
        pthread_attr_t attributes;
        void *stack = round == 1 ? malloc(1 << 16) : NULL, *text;
        pthread_attr_init(&attributes);
        if (stack) pthread_attr_setstack(&attributes, stack, 1 << 16);
        assert(!pthread_create(&thread, &attributes, work, &round) && !pthread_join(thread, &text));
        assert(*(char *)text == '0' + round);
        free(text);
        free(stack);
    }
}

#ifndef STANDALONE
static int *volatile deeper_local;
static void on_signal(int number, siginfo_t *info, void *context) {
    char text[20];
    *deeper_local += snprintf(text, sizeof text, "%d", info->si_signo == number && context);
}

APART static void raise_below(void) {
    int count = 0;
    deeper_local = &count;
    raise(SIGUSR1), raise(SIGUSR2);
    assert(count == 2);
}

// The second handler's stack is a local array, above frames that are alive.
APART static void signals(void) {
    char stack[1 << 14];
    sigaltstack(&(stack_t){stack, 0, sizeof stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO}, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK}, NULL);
    raise_below();
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

static int write_in_parent(void *letter) { return !(*(char *)letter = 'v'); }

APART static void processes(char *program) {
    int ends[2], status;
    char *word = malloc(16);
    assert(!pipe(ends));
    if (!fork()) {
        dup2(ends[1], 1);
        execl(program, program, strcpy(word, "again"), NULL);
    }
    assert(read(ends[0], word, 16) == 6 && wait(&status) > 0 && !status && word[5] == '\n');
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], 1);
    assert(!posix_spawn(NULL, program, &actions, NULL, (char *[]){program, "again", NULL}, NULL));
    assert(wait(&status) > 0 && !status && !posix_spawn_file_actions_destroy(&actions));
    char stack[4096];
    clone(write_in_parent, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, word + 10);
    assert(wait(&status) > 0 && ((volatile char *)word)[10] == 'v');
    free(word);
}
#endif

APART static void library(void) {
    char text[64], *line = NULL;
    size_t room;
    wchar_t wide[8];
    FILE *file = fopen("sound.txt", "w+");
    fprintf(file, "%d %f\n", 42, strtod("1.5e3", NULL));
    fseek(file, 0, SEEK_SET);
    assert(getline(&line, &room, file) > 0 && sscanf(line, "%s", text) == 1 && !strcmp(text, "42"));
    assert(!fclose(file) && mbstowcs(wide, "abc", 8) == 3 && wcslen(wide) == 3);
    assert(strftime(text, sizeof text, "%c", gmtime(&(time_t){time(NULL)})));
    free(line);
}

int main(int argc, char **argv) {
    if (argc > 1) return puts(argv[1]) < 0;
    strings(), structures(), allocator(), frames(), threads(), library();
    for (int width = 1; width < 700; width += 13) padding(width + zero);
    for (int offset = 0; offset < 20; offset++) unaligned(offset + zero);
#ifndef STANDALONE
    signals(), processes(argv[0]);
#endif
}
