// Patterns in the names of outputs, which let many runs share one command line.
#pragma once

// Replaces %p, %e, %h, %u and %% in a path, which may be NULL. The new one lasts as long as the process.
void expand_output_name(const char **path, const char *program);

// A name that expands to this path, for the caller to free.
char *literal_output_name(const char *path);
