# hexsim-cc and hexsim-c++ need no building. They build their libraries on first use.

DRIVERS := hexsim-cc hexsim-c++

all: $(DRIVERS:%=$(BUILD)/%)

$(DRIVERS:%=$(BUILD)/%):
	@mkdir -p $(@D)
	ln -sfr toolchain/hexsim-cc $@

.PHONY: c-library c++-library

c-library: $(BUILD)/hexsim-cc
	@$< --prepare

c++-library: $(BUILD)/hexsim-c++
	@$< --prepare
