#include "loader/source_path.h"

#include <stdio.h>
#include <string.h>

const char *source_path(SourcePath *path, const SourceLine *line) {
    if (path->made_from == line->file) return path->text;
    path->made_from = line->file;
    char joined[sizeof path->text], *rest, *end = path->text;
    bool relative = *line->file != '/' && line->directory && *line->directory;
    snprintf(joined, sizeof joined, "%s%s%s", relative ? line->directory : "", relative ? "/" : "", line->file);
    bool absolute = *joined == '/';
    unsigned removable = 0;
    for (const char *name = strtok_r(joined, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) {
        bool climbs = !strcmp(name, "..");
        if (climbs && removable) {
            end = memrchr(path->text, '/', end - path->text) ?: path->text;
            removable--;
        } else if (strcmp(name, ".") != 0) {
            end = stpcpy(stpcpy(end, absolute || end > path->text ? "/" : ""), name);
            removable += !climbs;
        }
    }
    *end = '\0';
    return path->text;
}
