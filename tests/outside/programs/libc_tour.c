// A walk through the C library: formatting, mathematics, sorting, files, jumps, signals and threads.
#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <regex.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void numbers(void) {
    for (int i = 1; i < 40; i += 3) {
        double x = i / 7.0;
        printf("%a %.17g %.9g %lld\n", sin(x) * exp(x), pow(x, 2.5) / log1p(x), sqrtf((float)x) / (float)i,
               llround(x * 1e15) / i);
    }
    volatile float one = 1, three = 3;
    fesetround(FE_UPWARD);
    volatile float rounded = one / three;
    fesetround(FE_TONEAREST);
    printf("%a %a\n", rounded, strtod("1.7976931348623157e308", NULL));
}

static int by_text(const void *a, const void *b) { return strcmp(a, b); }

static void text(void) {
    char dates[20][32];
    for (int i = 0; i < 20; i++) strftime(dates[i], sizeof dates[i], "%a %F %T", gmtime(&(time_t){i * 98765432LL}));
    qsort(dates, 20, sizeof dates[0], by_text);
    regex_t pattern;
    regcomp(&pattern, "^(Mon|T[a-z]+) (19|20)[0-9]{2}-0", REG_EXTENDED);
    for (int i = 0; i < 20; i++) printf("%s %d\n", dates[i], regexec(&pattern, dates[i], 0, NULL, 0));
    regfree(&pattern);
}

static void files(void) {
    FILE *file = fopen("numbers.txt", "w+");
    if (!file) exit(1);
    for (int i = 0; i < 5000; i++) fprintf(file, "%8d\n", i * i);
    char line[16] = "";
    fseek(file, 9L * 4321, SEEK_SET);
    fgets(line, sizeof line, file);
    fclose(file);
    printf("%d %s", remove("numbers.txt"), line);
}

static sigjmp_buf recovery;
static void recover(int number) { siglongjmp(recovery, number); }

static void signals(void) {
    signal(SIGUSR1, recover);
    if (sigsetjmp(recovery, 1))
        puts("left the handler");
    else
        raise(SIGUSR1);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *count_up(void *total) {
    for (int i = 0; i < 20000; i++) {
        pthread_mutex_lock(&lock);
        *(int *)total += i;
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

static void threads(void) {
    pthread_t workers[4];
    int total = 0;
    for (int i = 0; i < 4; i++) pthread_create(&workers[i], NULL, count_up, &total);
    for (int i = 0; i < 4; i++) pthread_join(workers[i], NULL);
    printf("%d\n", total);
}

int main(void) {
    numbers();
    text();
    files();
    signals();
    threads();
}
