# The debugger. Its prompt is kept apart, so that only hexsim itself has one.
DEBUGGER_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out debugger/commands/prompt.c,$(wildcard debugger/*.c debugger/*/*.c)))

$(BUILD)/hexsim $(COMPATIBLE): $(DEBUGGER_OBJECTS)
$(BUILD)/hexsim: $(BUILD)/debugger/commands/prompt.o

objects: $(DEBUGGER_OBJECTS) $(BUILD)/debugger/commands/prompt.o
