# The compiler's templates and the plug-in. Both need LLVM 19 or later with its headers and its clang, whatever CC is.
# `make LLVM_CONFIG=` leaves them out, and the simulator then only interprets.

LLVM_CONFIG ?= $(firstword $(foreach version,22 21 20 19,$(if $(wildcard /usr/lib/llvm-$(version)/include/llvm-c/LLJIT.h), \
    $(wildcard /usr/lib/llvm-$(version)/bin/llvm-config))))

ifneq ($(LLVM_CONFIG),)
LLVM_CONFIG := $(LLVM_CONFIG)
LLVM_VERSION := $(shell $(LLVM_CONFIG) --version)
LLVM_INCLUDE := -isystem $(shell $(LLVM_CONFIG) --includedir)
BITCODE_CC ?= $(filter ccache,$(CC)) $(shell $(LLVM_CONFIG) --bindir)/clang
PLUGIN := $(BUILD)/hexsim-jit.so
PLUGIN_BUILD := $(BUILD)/exec/jit/llvm
BITCODE := $(foreach name,scalar $(LEVELS:=_64) $(LEVELS:=_128),$(PLUGIN_BUILD)/$(name).bc)
PLUGIN_SOURCES := $(filter-out %/library.c,$(wildcard exec/jit/llvm/*.c))

%/exec/jit/plugin/worker.o: private override CPPFLAGS += -DJIT_LLVM_VERSION='"$(LLVM_VERSION)"'
$(PLUGIN_BUILD)/%.o: private override CPPFLAGS += $(LLVM_INCLUDE)

MAKE_BITCODE = $(BITCODE_CC) $(CPPFLAGS) $(filter-out -frounding-math,$(LANGUAGE)) -O2 -fPIC -fno-stack-protector \
    -fno-asynchronous-unwind-tables -emit-llvm -MMD -MP -c $< -o $@

ifneq ($(IS_X86),)
TEMPLATES := $(BUILD)/gen/templates.inc

# Templates have no vectors, loops or tables of jumps.
$(BUILD)/gen/lower/bodies.bc: gen/lower/bodies.c | $(GENERATED)
	@mkdir -p $(@D)
	$(MAKE_BITCODE) $(LEVEL_FLAGS_avx2) -fno-vectorize -fno-slp-vectorize -fno-jump-tables

$(BUILD)/lower: $(filter-out %/bodies.c,$(wildcard gen/lower/*.[ch])) gen/text.c decode/isa.c exec/jit/template.h $(BUILD)/gen/stamp
	$(HOST_CC) -O1 -std=gnu11 $(WARNINGS) $(CPPFLAGS) $(LLVM_INCLUDE) $(filter %.c,$^) $(shell $(LLVM_CONFIG) --ldflags --libs) -o $@

$(TEMPLATES): $(BUILD)/lower $(BUILD)/gen/lower/bodies.bc
	$^ $(@D)

$(BUILD)/exec/jit/instantiate.o: $(TEMPLATES)
%/exec/jit/instantiate.o: private override CPPFLAGS += -DHAVE_TEMPLATES
endif

$(PLUGIN_BUILD)/scalar.bc: exec/jit/llvm/library.c | $(GENERATED)
	@mkdir -p $(@D)
	$(MAKE_BITCODE)

$(filter-out %/scalar.bc,$(BITCODE)): $(PLUGIN_BUILD)/%.bc: hvx/bitcode.c | $(GENERATED)
	@mkdir -p $(@D)
	$(MAKE_BITCODE) $(call variant_flags,$*)

$(PLUGIN_BUILD)/bitcode.o: exec/jit/llvm/bitcode.S $(BITCODE)
	$(BITCODE_CC:ccache=) -I$(@D) -c $< -o $@

# The bodies' out-of-line helpers, which compiled code finds by name.
PLUGIN_HELPERS := $(patsubst %.c,$(PLUGIN_BUILD)/helpers/%.o,$(wildcard exec/isa/*.c) exec/cpu/host_float.c)
$(PLUGIN_HELPERS): $(PLUGIN_BUILD)/helpers/%.o: %.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -fvisibility=default -MMD -MP -c $< -o $@

$(PLUGIN): $(PLUGIN_SOURCES:%.c=$(BUILD)/%.o) $(PLUGIN_BUILD)/bitcode.o $(PLUGIN_HELPERS)
	$(CC) $(filter-out -fsanitize=%,$(LDFLAGS)) -shared -Wl,-z,defs $^ $(shell $(LLVM_CONFIG) --ldflags --libs) -lm -pthread -o $@

# It is never sanitized, as LLVM is not, so that one build serves any program.
$(PLUGIN): SANITIZERS :=

# A program looks for the plug-in in its own folder.
PLUGIN_LINKS := $(foreach folder,compat tests/unit tests/fuzz,$(BUILD)/$(folder)/hexsim-jit.so)
$(PLUGIN_LINKS): | $(PLUGIN)
	@mkdir -p $(@D)
	ln -sfr $(PLUGIN) $@

all test-unit: | $(PLUGIN) $(PLUGIN_LINKS)
-include $(PLUGIN_HELPERS:.o=.d)
endif

# Installing another LLVM, or the first, rebuilds what depends on it.
LLVM_STAMP := $(BUILD)/gen/llvm-$(or $(LLVM_VERSION),none)
$(BUILD)/exec/jit/plugin/worker.o $(BUILD)/exec/jit/instantiate.o $(BUILD)/gen/lower/bodies.bc $(BITCODE) \
    $(PLUGIN_SOURCES:%.c=$(BUILD)/%.o): $(LLVM_STAMP)
$(LLVM_STAMP):
	@mkdir -p $(@D) && rm -f $(@D)/llvm-* && touch $@
