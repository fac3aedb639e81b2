// Usage: generate FOLDER FILE.def...
#include "gen/model.h"

#include <stdlib.h>

int main(int argc, char **argv) {
    if (argc < 3) {
        fputs("usage: generate FOLDER FILE.def...\n", stderr);
        return EXIT_FAILURE;
    }
    Model model = {0};
    for (int i = 2; i < argc; i++) parse_definitions(&model, argv[i]);
    check_encodings(&model);
    assign_actions(&model);
    write_tables(&model, argv[1]);
    write_semantics(&model, argv[1]);
    return EXIT_SUCCESS;
}
