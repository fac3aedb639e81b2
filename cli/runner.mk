# The test runner, and the command that merges reports. Only these two read JSON.
all: $(BUILD)/hexsim-test $(BUILD)/hexsim-merge

RUNNER_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,cli/hexsim_test.c $(wildcard cli/runner/*.c))
MERGE_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,cli/hexsim_merge.c $(wildcard cli/merge/*.c))

# It binds its symbols at start-up, or each test that it forks would do so again.
$(BUILD)/hexsim-test: $(RUNNER_OBJECTS) $(CLI_OBJECTS) $(LIBRARY)
	$(CC) $(LDFLAGS) -Wl,-z,now $^ $(call static,-ljansson) $(PROGRAM_LIBS) -o $@

$(BUILD)/hexsim-merge: $(MERGE_OBJECTS) $(CLI_OBJECTS) $(LIBRARY)
	$(CC) $(LDFLAGS) $^ $(call static,-ljansson) $(PROGRAM_LIBS) -o $@

objects: $(RUNNER_OBJECTS) $(MERGE_OBJECTS)
