# Front ends that take other tools' command lines. They have a folder of their own, so that they shadow nothing.
all: $(BUILD)/compat/qemu-hexagon

$(BUILD)/compat/qemu-hexagon: $(BUILD)/cli/qemu_hexagon.o $(CLI_OBJECTS) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $^ $(LDLIBS) -o $@
