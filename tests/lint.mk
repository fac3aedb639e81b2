# make lint is quick. make tidy adds clang-tidy's static analyser, which takes some thirty times as long as its other
# checks. For one file they are lint/FILE and tidy/FILE.

clang_tool = $(shell $(GUEST_CC) -print-prog-name=$1)

LINTED := $(shell find $(filter-out build/ $(BUILD)/,$(wildcard */)) -name '*.[ch]' -o -name '*.cpp')
C_FILES := $(filter %.c,$(LINTED))
# Each of these expands the instructions again, as exec/reference/scalar_staged.c and hvx/operations.c do.
REPEATS := $(NATIVE_UNITS) exec/interp/scalar_handlers.c gen/lower/bodies.c
# The outside programs need headers that only `./bootstrap tools` installs.
LINT_TARGETS := $(addprefix lint/,$(filter-out $(REPEATS) tests/outside/%,$(C_FILES)))
TIDY_TARGETS := $(addprefix tidy/,$(C_FILES))
both = $(addprefix lint/,$1) $(addprefix tidy/,$1)

lint/% $(addprefix tidy/,$(REPEATS)): TIDY_CHECKS = --checks='-clang-analyzer-*'
TIDY_FLAGS = $(CPPFLAGS) $(LANGUAGE)
$(call both,hvx/operations.c): TIDY_FLAGS += $(call variant_flags,$(lastword $(LEVELS))_128)
$(call both,gen/lower/%): TIDY_FLAGS += $(LLVM_INCLUDE)
$(call both,tests/outside/%): TIDY_FLAGS = -isystem /usr/include/halide14
$(call both,tests/guests/% examples/% bench/workloads/% bench/barrier.c bench/ticker.c): TIDY_FLAGS = -I. -ffreestanding \
    --target=hexagon-unknown-linux-musl -mcpu=hexagonv60 -mhvx -mhvx-length=128b
# These need the headers of the C library that hexsim-cc builds.
TOOLCHAIN_LINTS := $(call both,$(filter toolchain/runtime/% tests/toolchain/% python/% examples/python/% examples/timing/% \
    tests/guests/check/% bench/workloads/undefined/%,$(C_FILES)))
$(TOOLCHAIN_LINTS): | c-library
$(TOOLCHAIN_LINTS): TIDY_FLAGS = -I. -D_GNU_SOURCE -isystem toolchain/include --target=hexagon-unknown-linux-musl \
    -mcpu=hexagonv60 -mhvx -mhvx-length=128b --sysroot=$(shell $(BUILD)/hexsim-cc -print-sysroot)
$(call both,examples/timing/%): TIDY_FLAGS += -mcpu=hexagonv68
$(call both,$(wildcard tests/guests/check/*.c)): TIDY_FLAGS += -mcpu=hexagonv66
$(call both,$(NATIVE_UNITS)): $(NATIVE)/digest
$(call both,$(NATIVE_UNITS)): TIDY_FLAGS = $(LANGUAGE) $(NATIVE_FLAGS) -Wno-unused-variable
$(call both,tests/guests/pointer_builtins.c): TIDY_FLAGS += -mcpu=hexagonv62
$(call both,bench/workloads/later/% tests/guests/later_integers.c tests/guests/float_loops.c): \
    TIDY_FLAGS += -mcpu=hexagonv73 -mhvx-ieee-fp
$(call both,examples/library/host_test.c examples/library/uart.c): TIDY_FLAGS = $(LANGUAGE) -Isim

.PHONY: lint lint-format lint-python tidy $(LINT_TARGETS) $(TIDY_TARGETS)

lint: lint-format lint-python $(LINT_TARGETS)
tidy: $(TIDY_TARGETS)

lint-format:
	@$(call clang_tool,clang-format) --dry-run --Werror $(LINTED)

lint-python:
	$(PYTHON) -m flake8
	$(PYTHON) -m mypy .

$(LINT_TARGETS) $(TIDY_TARGETS): | $(GENERATED)
	@$(call clang_tool,clang-tidy) --quiet $(TIDY_CHECKS) $(patsubst lint/%,%,$(@:tidy/%=%)) -- $(TIDY_FLAGS)
