// Usage: duktape SCRIPT NUMBER. Prints what the script's main(NUMBER) returns.
#include <duktape.h>
#include <stdio.h>

int main(int argc, char **argv) {
    static char script[1 << 16];
    FILE *file = argc == 3 ? fopen(argv[1], "r") : NULL;
    if (!file) return 2;
    size_t size = fread(script, 1, sizeof script, file);
    fclose(file);

    duk_context *context = duk_create_heap_default();
    int failed = duk_peval_lstring(context, script, size);
    if (!failed) {
        duk_get_global_string(context, "main");
        duk_push_string(context, argv[2]);
        failed = duk_pcall(context, 1);
    }
    puts(duk_safe_to_string(context, -1));
    duk_destroy_heap(context);
    return failed;
}
