# The test runner. It binds its symbols at start-up, or each test that it forks would do so again.
all: $(BUILD)/hexsim-test

RUNNER_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,cli/hexsim_test.c $(wildcard cli/runner/*.c))

$(BUILD)/hexsim-test: $(RUNNER_OBJECTS) $(CLI_OBJECTS) $(LIBRARY)
	$(CC) $(LDFLAGS) -Wl,-z,now $^ $(PROGRAM_LIBS) -o $@

objects: $(RUNNER_OBJECTS)
