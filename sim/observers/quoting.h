// Prints a name from a guest's file, which may hold any bytes.
#pragma once

#include <stdio.h>

void print_in_line(const char *text, FILE *out);
void print_last_in_line(const char *text, FILE *out); // and ends the line
void print_json_string(const char *text, FILE *out);  // the locale must be UTF-8
