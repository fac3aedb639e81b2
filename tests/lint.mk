# make lint. One file's clang-tidy run is the target tidy/FILE.

clang_tool = $(shell $(GUEST_CC) -print-prog-name=$1)

LINTED := $(shell find $(filter-out build/ $(BUILD)/,$(wildcard */)) -name '*.[ch]' -o -name '*.cpp')
TIDY_TARGETS := $(addprefix tidy/,$(filter %.c,$(LINTED)))

TIDY_FLAGS = $(CPPFLAGS) $(LANGUAGE)
tidy/hvx/operations.c: TIDY_FLAGS += $(call variant_flags,$(lastword $(LEVELS))_128)
tidy/exec/jit/llvm/%: TIDY_FLAGS += $(LLVM_INCLUDE)
tidy/exec/jit/stitch.c: TIDY_FLAGS += $(if $(STENCIL_TABLES),-DHAVE_STENCILS)
tidy/exec/jit/stitch.c: | $(STENCIL_TABLES)
tidy/tests/outside/%: TIDY_FLAGS = -isystem /usr/include/halide14
tidy/tests/guests/% tidy/examples/% tidy/bench/workloads/%: TIDY_FLAGS = -I. -ffreestanding \
    --target=hexagon-unknown-linux-musl -mcpu=hexagonv60 -mhvx -mhvx-length=128b
tidy/examples/library/host_test.c: TIDY_FLAGS = $(LANGUAGE) -Isim

.PHONY: lint lint-format lint-python $(TIDY_TARGETS)

lint: lint-format lint-python $(TIDY_TARGETS)

lint-format:
	@$(call clang_tool,clang-format) --dry-run --Werror $(LINTED)

lint-python:
	$(PYTHON) -m flake8
	$(PYTHON) -m mypy .

$(TIDY_TARGETS): tidy/%: % | $(GENERATED)
	@$(call clang_tool,clang-tidy) --quiet $< -- $(TIDY_FLAGS)
