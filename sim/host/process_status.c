#include "sim/host/process_status.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

ProcessStatus process_status(int process) {
    char text[1024];
    ProcessStatus status = {0};
    snprintf(text, sizeof text, "/proc/%d/stat", process);
    FILE *file = fopen(text, "re");
    if (!file) return status;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    const char *field = strrchr(text, ')'); // the end of the second
    if (field && field[1]) status.state = field[2];
    for (int number = 3; field && number <= 22; number++) field = strchr(field + 1, ' ');
    if (field) status.start_time = strtoull(field, NULL, 10);
    return status;
}
