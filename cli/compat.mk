# Front ends that take other tools' command lines. They have a folder of their own, so that they shadow nothing.
COMPATIBLE := $(BUILD)/compat/qemu-hexagon $(BUILD)/compat/hexagon-sim
all: $(COMPATIBLE)

$(BUILD)/compat/qemu-hexagon: $(BUILD)/cli/qemu_hexagon.o
$(BUILD)/compat/hexagon-sim: $(BUILD)/cli/hexagon_sim.o

$(COMPATIBLE): $(CLI_OBJECTS) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $(filter %.o,$^) $(LIBRARY) $(PROGRAM_LIBS) -o $@
