# The tests. docs/testing.md describes the targets.

# Debian's own Python, which has Debian's pytest whatever else is on the PATH.
PYTHON ?= /usr/bin/python3
# The clang that builds guests, whatever CC is. Its release also supplies the linters and the other LLVM tools.
GUEST_CC ?= $(or $(notdir $(CLANG)),clang)
OUTSIDE_CACHE ?= build/outside
export GUEST_CC
PYTEST = $(PYTHON) -m pytest -p tests.skips

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
TEST_TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/tools/*.c))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c)))

UNIT_RUNS := $(UNIT_TESTS:$(BUILD)/tests/%=%)

.PHONY: test test-unit $(UNIT_RUNS) test-end-to-end test-gcc check-aarch64 objects test-outside differential \
    recorded layers test-avx512 test-browser

test: test-end-to-end test-unit

$(UNIT_TESTS) $(TEST_TOOLS): %: %.o $(UNIT_SUPPORT) $(LIBRARY)
	$(CC) $(LDFLAGS) $^ $(LDLIBS) $$(pkg-config --libs check) -o $@

test-browser: all
	BUILD=$(BUILD) $(PYTEST) -o python_functions='browser_test_*' tests/test_timing_reports.py

test-unit: $(UNIT_RUNS)

# Check's own limit, 4 s a test, is too near for a busy machine or a sanitized build. Each report is printed in one
# piece, since under -j other tests run beside it.
$(UNIT_RUNS): unit/%: $(BUILD)/tests/unit/% | all
	@report=$$(CK_DEFAULT_TIMEOUT=600 $< 2>&1); status=$$?; printf '%s\n' "$$report"; exit $$status

# One process more than there are cores, because some tests wait.
test-end-to-end: all $(TEST_TOOLS)
	BUILD=$(BUILD) $(PYTEST) $(or $(PYTEST_FLAGS),--numprocesses=$$(($$(nproc) + 1))) $(PYTEST_CHOICE)

# The compiler's bitcode comes from clang whatever CC is.
test-gcc: all
	@$(if $(BITCODE),$(call lend,$(BUILD)/gcc,$(BITCODE) $(BUILD)/gen/lower $(LLVM_STAMP)))
	$(MAKE) BUILD=$(BUILD)/gcc CC=gcc test

check-aarch64:
	$(MAKE) BUILD=$(BUILD)/aarch64 HOST_CC='$(CC)' objects \
	    CC='$(GUEST_CC) --target=aarch64-linux-gnu -isystem /usr/aarch64-linux-gnu/include'

objects: $(OBJECTS) $(patsubst %.c,$(BUILD)/%.o,$(wildcard cli/*.c))

differential: all $(TEST_TOOLS)
	$(PYTHON) -m tests.differential.run --cache $(OUTSIDE_CACHE) --simulator '$(BUILD)/hexsim $(HEXSIM_FLAGS)' \
	    --generator $(BUILD)/tests/tools/random_program $(DIFFERENTIAL_FLAGS)

layers: all
	$(PYTHON) -m tests.layers $(BUILD)

recorded:
	OUTSIDE_CACHE=$(OUTSIDE_CACHE) $(PYTEST) tests/recorded/test_recording.py

test-avx512: all $(BUILD)/tests/unit/test_random_packets
	BUILD=$(BUILD) OUTSIDE_CACHE=$(OUTSIDE_CACHE) $(PYTEST) tests/outside/test_avx512.py $(PYTEST_FLAGS)

test-outside: all
	$(if $(SUITES),,$(PYTHON) -m tests.outside.disassembly --cache $(OUTSIDE_CACHE) --simulator $(BUILD)/hexsim)
	$(PYTHON) -m tests.outside.run --cache $(OUTSIDE_CACHE) --simulator '$(BUILD)/hexsim $(HEXSIM_FLAGS)' $(SUITES)

include tests/sanitize.mk
