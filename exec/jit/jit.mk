# The compiler's templates. They need LLVM 19 or later with its headers and its clang, whatever CC is.
# `make LLVM_CONFIG=` leaves them out, and the simulator then only interprets.

LLVM_CONFIG ?= $(firstword $(foreach version,22 21 20 19,$(if $(wildcard /usr/lib/llvm-$(version)/include/llvm-c/Core.h), \
    $(wildcard /usr/lib/llvm-$(version)/bin/llvm-config))))
TEMPLATE_USERS := exec/jit/instantiate.o exec/jit/vector/instantiate.o

ifneq ($(and $(LLVM_CONFIG),$(IS_X86)),)
LLVM_CONFIG := $(LLVM_CONFIG)
LLVM_VERSION := $(shell $(LLVM_CONFIG) --version)
LLVM_INCLUDE := -isystem $(shell $(LLVM_CONFIG) --includedir)
BITCODE_CC ?= $(filter ccache,$(CC)) $(shell $(LLVM_CONFIG) --bindir)/clang
BITCODE := $(patsubst %,$(BUILD)/gen/lower/%.bc,scalar avx2_64 avx2_128 avx512_64 avx512_128)

# Templates have no loops or tables of jumps, and no vectors but the guest's.
$(BITCODE): $(BUILD)/gen/lower/%.bc: gen/lower/bodies.c | $(GENERATED)
	@mkdir -p $(@D)
	$(BITCODE_CC) $(CPPFLAGS) $(filter-out -frounding-math,$(LANGUAGE)) \
	    $(if $(filter scalar,$*),$(LEVEL_FLAGS_avx2),$(call variant_flags,$*)) -O2 -fPIC -fno-stack-protector \
	    -fno-vectorize -fno-slp-vectorize -fno-jump-tables -emit-llvm -MMD -MP -c $< -o $@

$(BUILD)/lower: $(filter-out %/bodies.c,$(wildcard gen/lower/*.[ch])) gen/text.c decode/isa.c exec/jit/template.h \
    exec/jit/vector/template.h exec/jit/vector/instructions.h $(BUILD)/gen/stamp
	$(HOST_CC) -O1 -std=gnu11 $(WARNINGS) $(CPPFLAGS) $(LLVM_INCLUDE) $(filter %.c,$^) $(shell $(LLVM_CONFIG) --ldflags --libs) -o $@

$(BUILD)/gen/templates.inc $(BUILD)/gen/vector_templates.inc &: $(BUILD)/lower $(BITCODE)
	$< $(BUILD)/gen $(BITCODE)

$(TEMPLATE_USERS:%=$(BUILD)/%): $(BUILD)/gen/templates.inc
$(addprefix %/,$(TEMPLATE_USERS)): private override CPPFLAGS += -DHAVE_TEMPLATES
endif

# Installing another LLVM, or the first, rebuilds what depends on it.
LLVM_STAMP := $(BUILD)/gen/llvm-$(or $(LLVM_VERSION),none)
$(TEMPLATE_USERS:%=$(BUILD)/%) $(BITCODE): $(LLVM_STAMP)
$(LLVM_STAMP):
	@mkdir -p $(@D) && rm -f $(@D)/llvm-* && touch $@
