# The two compilers: stencils for x86-64, which need clang, and the plug-in, which needs LLVM 19 or later with its
# headers and its clang. `make LLVM_CONFIG=` leaves the plug-in out.

ifneq ($(and $(IS_X86),$(IS_CLANG)),)
STENCIL_TABLES := $(addprefix $(BUILD)/gen/stencil_,code.inc holes.inc actions.inc specials.inc)

# An unset argument must stay undefined rather than be an error: see GO_TO.
$(BUILD)/exec/jit/stencils.s: exec/jit/stencils.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(LANGUAGE) -Os $(LEVEL_FLAGS_avx2) -fno-pic -ffunction-sections -fno-jump-tables \
	    -fno-asynchronous-unwind-tables -fno-stack-protector -fcf-protection=none -Xclang -no-enable-noundef-analysis \
	    -MMD -MP -S $< -o $@

$(BUILD)/exec/jit/stencils.o: $(BUILD)/exec/jit/stencils.s gen/stencils/tidy.awk
	awk -f gen/stencils/tidy.awk $< >$(@:.o=.tidy.s) && $(CC) -c $(@:.o=.tidy.s) -o $@

$(BUILD)/extract: gen/stencils/extract.c gen/text.c exec/jit/stencil.h
	@mkdir -p $(@D)
	$(HOST_CC) -O1 -std=gnu11 $(WARNINGS) -I. -D_GNU_SOURCE $(filter %.c,$^) -lelf -o $@

$(STENCIL_TABLES) &: $(BUILD)/extract $(BUILD)/exec/jit/stencils.o
	$^ $(BUILD)/gen

$(BUILD)/exec/jit/stitch.o: $(STENCIL_TABLES)
$(BUILD)/exec/jit/stitch.o: private override CPPFLAGS += -DHAVE_STENCILS
endif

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

$(BUILD)/exec/jit/worker.o: private override CPPFLAGS += -DJIT_LLVM_VERSION='"$(LLVM_VERSION)"'
$(PLUGIN_BUILD)/%.o: private override CPPFLAGS += $(LLVM_INCLUDE)

$(BITCODE): $(PLUGIN_BUILD)/%.bc: exec/jit/llvm/library.c | $(GENERATED)
	@mkdir -p $(@D)
	$(BITCODE_CC) $(CPPFLAGS) $(filter-out -frounding-math,$(LANGUAGE)) -O2 $(if $(filter-out scalar,$*),$(call variant_flags,$*)) \
	    -fPIC -fno-stack-protector -fno-asynchronous-unwind-tables -emit-llvm -MMD -MP -c $< -o $@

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
$(BUILD)/exec/jit/worker.o $(BITCODE) $(PLUGIN_SOURCES:%.c=$(BUILD)/%.o): $(LLVM_STAMP)
$(LLVM_STAMP):
	@mkdir -p $(@D) && rm -f $(@D)/llvm-* && touch $@
