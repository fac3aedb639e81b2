# Each program is one main file, with the other files of cli/.
CLI_MAINS := cli/main.c cli/hexsim_test.c cli/hexsim_merge.c cli/hexagon_sim.c cli/qemu_hexagon.c
CLI_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out $(CLI_MAINS),$(wildcard cli/*.c)))

$(BUILD)/hexsim: $(BUILD)/cli/main.o $(CLI_OBJECTS) $(LIBRARY)
	$(CC) $(LDFLAGS) $(filter %.o,$^) $(LIBRARY) $(PROGRAM_LIBS) -o $@
