# make          builds $(BUILD)/hexsim; it installs nothing
# make test     runs the tests (docs/testing.md has the other kinds)
# Variables: BUILD, CC, SANITIZE=address,undefined, STATIC, WERROR=1.

BUILD ?= build
CLANG := $(firstword $(foreach name,clang-22 clang-21 clang-20 clang-19 clang,$(shell command -v $(name))))
ifeq ($(origin CC),default)
CC := $(or $(CLANG),cc)
endif
HOST_CC ?= $(CC)
IS_CLANG := $(findstring clang,$(shell $(CC) --version))
IS_X86 := $(findstring x86_64,$(shell $(CC) -dumpmachine))

CFLAGS ?= -O2 -g
override CPPFLAGS += -I. -I$(BUILD) -D_GNU_SOURCE
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wno-psabi $(if $(WERROR),-Werror)
LANGUAGE := -std=gnu11 $(WARNINGS) -fno-math-errno -ffp-contract=off $(if $(IS_CLANG),,-frounding-math)
override CFLAGS += $(LANGUAGE) -fPIC -fvisibility=hidden
ifdef SANITIZE
# The check of function types reads the bytes before a function, which compiled guest code does not have.
SANITIZERS = -fsanitize=$(SANITIZE) -fno-sanitize-recover=all $(if $(IS_CLANG),-fno-sanitize=function)
override CFLAGS += $(SANITIZERS)
override LDFLAGS += -fsanitize=$(SANITIZE)
endif
LDLIBS += -ldw -lelf -lz -liberty -lm -pthread
# Loading shared libraries and relocating tables would be a third of a short run, so the programs avoid both.
# `make STATIC=` links them in the usual way.
STATIC ?= 1
static = $(if $(STATIC),-Xlinker -Bstatic $1 -Xlinker -Bdynamic,$1)
PROGRAM_LIBS = $(if $(STATIC),-no-pie) $(call static,-ldw -lelf) -lz -liberty -lm -pthread -Wl,--wrap=malloc,--wrap=calloc

.DELETE_ON_ERROR:
.PHONY: all clean
all: $(BUILD)/hexsim

clean:
	rm -rf $(BUILD)

# The generator. Its outputs keep their dates when they do not change, so that editing one .def file rebuilds little.
DEFINITIONS := $(sort $(wildcard exec/isa/*.def)) $(sort $(wildcard hvx/isa/*.def))
GENERATOR_SOURCES := $(wildcard gen/*.c)
GENERATED := $(addprefix $(BUILD)/gen/,opcodes.h actions.h rows.inc rows.txt scalar_semantics.h hvx_semantics.h)

$(BUILD)/generate: $(GENERATOR_SOURCES) $(wildcard gen/*.h) decode/row.h
	@mkdir -p $(@D)
	$(HOST_CC) -O1 -std=gnu11 $(WARNINGS) -I. -D_GNU_SOURCE $(GENERATOR_SOURCES) -o $@

$(BUILD)/gen/stamp: $(BUILD)/generate gen/builtins.tsv $(DEFINITIONS)
	@mkdir -p $(@D)/new
	$(BUILD)/generate $(@D)/new gen/builtins.tsv $(DEFINITIONS)
	@cd $(@D) && for file in $$(ls new); do cmp -s new/$$file $$file || cp new/$$file $$file; done && rm -r new
	@touch $@

$(GENERATED): $(BUILD)/gen/stamp ;

# The simulator. HVX is compiled for each vector length at each host level, and again for the reference engine and
# for the check of saturation.
LEVELS := baseline $(if $(IS_X86),avx2 avx512bw avx512)
LEVEL_FLAGS_avx2 := -march=x86-64-v3
LEVEL_FLAGS_avx512bw := -march=x86-64-v4 -mprefer-vector-width=512
LEVEL_FLAGS_avx512 := $(LEVEL_FLAGS_avx512bw) -mavx512vbmi -mavx512vbmi2 -mavx512vnni -mavx512bitalg -mavx512vpopcntdq
LEVEL_FLAGS_reference := -DHVX_PORTABLE -O1
LEVEL_FLAGS_marked := $(LEVEL_FLAGS_reference) -DMARKS_SATURATION
variant_flags = -DVARIANT=$1 -DVLEN=$(lastword $(subst _, ,$1)) -O3 $(LEVEL_FLAGS_$(firstword $(subst _, ,$1)))

SOURCES := $(wildcard base/*.c decode/*.c exec/*.c exec/*/*.c exec/jit/vector/*.c exec/jit/x86/*.c hvx/*.c loader/*.c sim/*.c sim/*/*.c)
SOURCES := $(filter-out hvx/operations.c,$(SOURCES))
HVX_OBJECTS := $(foreach level,$(LEVELS) reference marked,$(BUILD)/hvx/$(level)_128.o $(BUILD)/hvx/$(level)_64.o)
OBJECTS := $(HVX_OBJECTS) $(SOURCES:%.c=$(BUILD)/%.o)
LIBRARY := $(BUILD)/libsimulator.a

$(BUILD)/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

# Line tables alone, because describing the variables of thousands of functions takes as long as compiling them.
INSTANTIATED := $(HVX_OBJECTS) $(BUILD)/exec/interp/scalar_handlers.o $(BUILD)/exec/reference/scalar_staged.o
$(INSTANTIATED): override CFLAGS += -g1 -fno-stack-protector
$(BUILD)/exec/reference/scalar_staged.o: override CFLAGS += -O1
# The predictor tells one path of jumps from another by the low bits of their targets, which alignment would zero.
$(INSTANTIATED): override CFLAGS += -falign-functions=1
# These only repeat code that is sanitized elsewhere, and would double the time of such a build.
$(LEVELS:%=$(BUILD)/hvx/%_64.o): SANITIZERS :=

$(HVX_OBJECTS): $(BUILD)/hvx/%.o: hvx/operations.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(call variant_flags,$*) -MMD -MP -c $< -o $@

$(LIBRARY): $(OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

# Each of these may use what those before it define.
include exec/jit/jit.mk sim/library.mk
include cli/cli.mk cli/compat.mk cli/runner.mk debugger/debugger.mk toolchain/toolchain.mk packaging/install.mk
include toolchain/native/native.mk python/python.mk
include tests/tests.mk examples/demo.mk tests/lint.mk tests/threads.mk tests/fuzz.mk
include $(wildcard bench/*.mk)
-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d $(BUILD)/*/*/*/*.d)
