#include "base/failure.h"

#include "base/escape.h"

#include <stdarg.h>
#include <stdio.h>

bool fail(Failure *failure, FailureKind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    failure->kind = kind;
    char text[sizeof failure->text];
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    copy_escaped(failure->text, sizeof failure->text, text, SYNTAX_LINE); // it names paths and symbols
    return false;
}
