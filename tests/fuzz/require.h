// How a fuzzer says that something does not hold.
#pragma once

#include <sanitizer/common_interface_defs.h>
#include <stdlib.h>

// The standard streams are closed, so the message goes where a sanitizer's would.
static inline _Noreturn void report_finding(const char *message) {
    __sanitizer_report_error_summary(message);
    abort();
}

#define REQUIRE(condition) ((condition) ? (void)0 : report_finding(__FILE__ ": false: " #condition))
