#include "base/failure.h"

#include <stdarg.h>
#include <stdio.h>

bool fail(Failure *failure, FailureKind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    failure->kind = kind;
    vsnprintf(failure->text, sizeof failure->text, format, arguments);
    va_end(arguments);
    return false;
}
