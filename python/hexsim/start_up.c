/* What hexsim.compile links into a program, as C or C++. Nothing ends it, so its output must not wait in a buffer. */
#include <stdio.h>

__attribute__((constructor)) static void write_at_once(void) { setvbuf(stdout, NULL, _IONBF, 0); }

__attribute__((weak)) int main(void) { return 0; }
