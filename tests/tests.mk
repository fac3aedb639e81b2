# The tests. docs/testing.md describes the targets.

# Debian's own Python, which has Debian's pytest whatever else is on the PATH.
PYTHON ?= /usr/bin/python3
# The clang that builds guests, whatever CC is. Its release also supplies the linters and the other LLVM tools.
GUEST_CC ?= $(or $(notdir $(CLANG)),clang)
OUTSIDE_CACHE ?= build/outside
export GUEST_CC

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
TEST_TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/tools/*.c))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c)))

.PHONY: test test-unit test-end-to-end test-jit test-sanitize test-gcc check-aarch64 objects test-outside differential

# One kind after the other, even under -j, so that their reports do not mix.
test: all test-unit
	@$(MAKE) --no-print-directory test-end-to-end

$(UNIT_TESTS) $(TEST_TOOLS): %: %.o $(UNIT_SUPPORT) $(LIBRARY)
	$(CC) $(LDFLAGS) $^ $(LDLIBS) $$(pkg-config --libs check) -o $@

# Check's own limit, 4 s a test, is too near for a busy machine or a sanitized build.
test-unit: $(UNIT_TESTS)
	@status=0; for test in $^; do CK_DEFAULT_TIMEOUT=600 $$test || status=1; done; exit $$status

test-end-to-end: all $(TEST_TOOLS)
	BUILD=$(BUILD) $(PYTHON) -m pytest $(or $(PYTEST_FLAGS),--numprocesses=auto)

test-jit:
	JIT_EVERY=1 CK_TIMEOUT_MULTIPLIER=10 $(MAKE) test

test-sanitize:
	UBSAN_OPTIONS=print_stacktrace=1 $(MAKE) BUILD=$(BUILD)/sanitize SANITIZE=address,undefined test

test-gcc:
	$(MAKE) BUILD=$(BUILD)/gcc CC=gcc test

check-aarch64:
	$(MAKE) BUILD=$(BUILD)/aarch64 HOST_CC='$(CC)' objects \
	    CC='$(GUEST_CC) --target=aarch64-linux-gnu -isystem /usr/aarch64-linux-gnu/include'

objects: $(OBJECTS) $(patsubst %.c,$(BUILD)/%.o,$(wildcard cli/*.c))

differential: all $(TEST_TOOLS)
	$(PYTHON) -m tests.differential.run --cache $(OUTSIDE_CACHE) --simulator '$(BUILD)/hexsim $(HEXSIM_FLAGS)' \
	    --generator $(BUILD)/tests/tools/random_program $(DIFFERENTIAL_FLAGS)

test-outside: all
	$(if $(SUITES),,$(PYTHON) -m tests.outside.disassembly --cache $(OUTSIDE_CACHE) --simulator $(BUILD)/hexsim)
	$(PYTHON) -m tests.outside.run --cache $(OUTSIDE_CACHE) --simulator '$(BUILD)/hexsim $(HEXSIM_FLAGS)' $(SUITES)
