// Uses much of the C library. It must print the same on the host, on Linux and on bare metal.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

// Names that start-up code is fond of.
int stacks = 1, heap_start = 2, bss_start = 3, run_thread = 4;

static uint64_t next_random(void) {
    static uint64_t state = 88172645463325252;
    state ^= state << 13, state ^= state >> 7;
    return state ^= state << 17;
}

static uint64_t mix(uint64_t sum, double value) {
    uint64_t bits = 0;
    if (!isnan(value)) memcpy(&bits, &value, sizeof bits);
    return sum * 31 + bits;
}

// These are exact, so every bit must agree.
static void arithmetic(void) {
    uint64_t sums[8] = {0};
    for (int i = 0; i < 20000; i++) {
        uint64_t words[] = {next_random(), next_random()};
        double pair[2];
        if (i % 2) words[1] = words[0] ^ words[1] >> (4 + i % 60); // of like size
        memcpy(pair, words, sizeof pair);
        double a = pair[0], b = pair[1];
        double results[] = {
            a + b, a - b, a * b, a / b, sqrt(a), fma(a, b, a), (float)(int)words[0] / (float)(int)words[1]};
        for (int j = 0; j < 7; j++) sums[j] = mix(sums[j], results[j]);
        int64_t x = (int64_t)words[0], y = (int64_t)words[1] >> i % 62 | 1;
        sums[7] += (uint64_t)(x / y) + (uint64_t)(x % y) + words[0] / y + words[0] % y + (uint32_t)x / (uint32_t)y +
                   (uint32_t)x % (uint32_t)y + (int32_t)x / (int32_t)y + (int32_t)x % (int32_t)y;
    }
    for (int j = 0; j < 8; j++) printf("sum %d: %llx\n", j, (unsigned long long)sums[j]);
}

static void mathematics(void) {
    double (*const functions[])(double) = {sin, cos, tan, exp, log, log2, log10, atan, cbrt, tanh, floor, round, erf};
    float (*const singles[])(float) = {sinf, cosf, expf, logf, sqrtf, floorf};
    volatile double x = strtod("2.71e0", NULL);
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) printf("%.13g ", functions[i](x));
    for (size_t i = 0; i < sizeof singles / sizeof *singles; i++) printf("%.5g ", singles[i]((float)x));
    fesetround(FE_UPWARD);
    volatile double rounded = rint(x - 0.5);
    fesetround(FE_TONEAREST);
    printf("%.13g %.13g %g\n", pow(x, x), fmod(100, x), rounded);
}

static int sign(int value) { return (value > 0) - (value < 0); }

static void strings(void) {
    const char *volatile a = "Hex\xe4gon", *volatile b = "hEXagon";
    for (size_t count = 0; count < 9; count++)
        printf("%d %d %d, ", sign(strncasecmp(a, b, count)), sign(strncmp(a + 3, b + 3, count)),
               sign(strncasecmp(b, "HEXAGON", count)));
    printf("%d %d\n", sign(strcasecmp(a, b)), sign(strcmp(a + 3, b + 3)));
}

static void memory(void) {
    unsigned char *blocks[64] = {0};
    size_t sizes[64] = {0}, wrong = 0;
    for (int i = 0; i < 600; i++) {
        int slot = (int)(next_random() % 64);
        for (size_t at = 0; at < sizes[slot]; at += 61) wrong += blocks[slot][at] != slot;
        free(blocks[slot]);
        sizes[slot] = 1 + next_random() % (2 << i % 20);
        if (!(blocks[slot] = calloc(sizes[slot], 1))) abort();
        for (size_t at = 0; at < sizes[slot]; at += 61) wrong += blocks[slot][at] != 0, blocks[slot][at] = slot;
    }
    for (int i = 0; i < 64; i++) free(blocks[i]);
    void *volatile huge = malloc(SIZE_MAX / 16 * 15);
    printf("%zu bytes wrong; too much is %s\n", wrong, huge ? "given" : "refused");
    free(huge);
}

static void put(const char *mode, const char *text) {
    FILE *file = fopen("folder/a", mode);
    if (!file || fputs(text, file) < 0 || fclose(file)) abort();
}

static void files(void) {
    char text[32] = "";
    struct stat status;
    mkdir("folder", 0777);
    put("w", "to be lost"), put("w", "one two"), put("a", " three"), put("r+", "ONE");
    FILE *file = fopen("folder/a", "r");
    if (!file || fseek(file, -9, SEEK_END) || fscanf(file, "%31s", text) != 1) abort();
    printf("%s at %ld\n", text, ftell(file));
    printf("pread %d\n", (int)pread(fileno(file), text, 31, 0));
    puts(text);
    fclose(file);
    printf("twice: %d\n", open("folder/a", O_WRONLY | O_CREAT | O_EXCL, 0666) < 0 && errno == EEXIST);
    printf("absent: %d\n", open("folder/c", O_WRONLY | O_TRUNC) < 0 && errno == ENOENT);
    printf("closed: %d\n", write(77, text, 1) < 0 && errno == EBADF);
    if (rename("folder/a", "folder/b") || stat("folder/b", &status)) abort();
    DIR *folder = opendir("folder");
    if (!folder) abort();
    for (struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.') printf("%s has %d bytes\n", entry->d_name, (int)status.st_size);
    closedir(folder);
    printf("removed: %d\n", !remove("folder/b") && !remove("folder"));
    if (fgets(text, sizeof text, stdin)) printf("read %s", text);
    printf("then the end: %d\n", getchar() == EOF && feof(stdin));
}

static _Thread_local int own = 7;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int total;

static void *count(void *times) {
    for (intptr_t i = 0; i < (intptr_t)times; i++) {
        pthread_mutex_lock(&lock);
        total += own++;
        pthread_mutex_unlock(&lock);
    }
    return times;
}

static void *doze(void *unused) {
    for (;;) usleep(100);
    return unused;
}

static void threads(void) {
    pthread_t sleeper;
    void *ending;
    if (pthread_create(&sleeper, NULL, doze, NULL) || pthread_cancel(sleeper) || pthread_join(sleeper, &ending))
        abort();
    printf("cancelled: %d\n", ending == PTHREAD_CANCELED);
    for (int round = 0; round < 3; round++) {
        pthread_t workers[3];
        for (intptr_t i = 0; i < 3; i++)
            if (pthread_create(&workers[i], NULL, count, (void *)(3000 + i))) abort();
        for (int i = 0; i < 3; i++) pthread_join(workers[i], NULL);
    }
    printf("total %d, own %d\n", total, own);
}

static sigjmp_buf place;
static void leave(int signal) { siglongjmp(place, signal); }

static void jumps(void) {
    static jmp_buf plain;
    if (!setjmp(plain)) longjmp(plain, 0);
    signal(SIGINT, leave);
    if (sigsetjmp(place, 1) == SIGINT)
        puts("left the handler");
    else
        raise(SIGINT);
}

static void clocks(void) {
    struct timespec before, after;
    clock_gettime(CLOCK_MONOTONIC, &before);
    usleep(2000);
    clock_gettime(CLOCK_MONOTONIC, &after);
    printf("slept: %d, after 2020: %d\n",
           (after.tv_sec - before.tv_sec) * 1000000000LL + after.tv_nsec - before.tv_nsec >= 2000000,
           time(NULL) > 1600000000);
}

__attribute__((constructor)) static void first(void) { puts("first"); }
__attribute__((destructor)) static void last(void) { puts("last"); }

int main(int argc, char **argv) {
    printf("%d arguments, ending in %s; %d\n", argc, argv[argc - 1], stacks + heap_start + bss_start + run_thread);
    arithmetic(), mathematics(), strings(), memory(), files(), threads(), jumps(), clocks();
    return 5;
}
