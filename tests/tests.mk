# Tests and linters. docs/testing.md describes the targets.

# Debian's own Python, which has Debian's pytest whatever else is on the PATH.
PYTHON ?= /usr/bin/python3
# The newest installed clang that can build guests. Its release also supplies the linters.
GUEST_CC ?= $(firstword $(foreach release,22 21 20 19,$(notdir $(wildcard /usr/bin/clang-$(release)))) clang)
OUTSIDE_CACHE ?= build/outside
export GUEST_CC

UNIT_SOURCES := $(wildcard tests/unit/*.c)
UNIT_OBJECTS := $(UNIT_SOURCES:tests/unit/%.c=$(BUILD)/unit/%.o)
UNIT_SUPPORT := $(filter-out $(BUILD)/unit/test_%,$(UNIT_OBJECTS))
UNIT_TESTS := $(basename $(filter $(BUILD)/unit/test_%,$(UNIT_OBJECTS)))

.PHONY: test test-unit test-end-to-end test-sanitize test-gcc check-aarch64 test-outside lint lint-format lint-c \
        lint-python

test: test-unit
	@$(MAKE) --no-print-directory test-end-to-end

$(UNIT_OBJECTS): $(BUILD)/unit/%.o: tests/unit/%.c | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(UNIT_TESTS): %: %.o $(UNIT_SUPPORT) $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LDLIBS) $$(pkg-config --libs check) -o $@

-include $(UNIT_OBJECTS:.o=.d)

# Check's own limit, 4 s a test, is too near for a busy machine or a sanitized build.
test-unit: $(UNIT_TESTS)
	@status=0; for test in $^; do CK_DEFAULT_TIMEOUT=120 $$test || status=1; done; exit $$status

test-end-to-end: all
	BUILD=$(BUILD) $(PYTHON) -m pytest $(or $(PYTEST_FLAGS),--numprocesses=auto)

test-sanitize:
	UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 $(MAKE) BUILD=$(BUILD)/sanitize SANITIZE=address,undefined test

test-outside: all
	$(PYTHON) -m tests.outside.run --cache $(OUTSIDE_CACHE) --simulator '$(BUILD)/hexsim $(HEXSIM_FLAGS)' $(SUITES)
