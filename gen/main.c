// Usage: generate FOLDER BUILTINS.tsv FILE.def...
#include "gen/model.h"

#include <stdlib.h>

int main(int argc, char **argv) {
    if (argc < 4) {
        fputs("usage: generate FOLDER BUILTINS.tsv FILE.def...\n", stderr);
        return EXIT_FAILURE;
    }
    Model model = {0};
    for (int i = 3; i < argc; i++) parse_definitions(&model, argv[i]);
    check_encodings(&model);
    assign_actions(&model);
    link_builtins(&model, argv[2], argv[1]);
    write_tables(&model, argv[1]);
    write_semantics(&model, argv[1]);
    write_native(&model, argv[1]);
    return EXIT_SUCCESS;
}
