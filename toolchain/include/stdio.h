/* musl leaves the checking of formats to clang's builtins, which the CMake toolchain file turns off for these two. */
#include_next <stdio.h>

#if !__has_builtin(printf)
#ifdef __cplusplus
extern "C" {
#endif
__attribute__((__format__(__printf__, 1, 2))) int printf(const char *__restrict, ...);
__attribute__((__format__(__printf__, 2, 3))) int fprintf(FILE *__restrict, const char *__restrict, ...);
#ifdef __cplusplus
}
#endif
#endif
