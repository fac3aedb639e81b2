# hexsim-cc and hexsim-c++ need no building. They build their libraries on first use, or for the targets here.

DRIVERS := hexsim-cc hexsim-c++

.PHONY: c-library c++-library test-toolchain install-toolchain

all: $(DRIVERS:%=$(BUILD)/%) $(BUILD)/meson-cross.ini

$(DRIVERS:%=$(BUILD)/%):
	@mkdir -p $(@D)
	ln -sfr toolchain/hexsim-cc $@

$(BUILD)/meson-cross.ini: packaging/meson-cross.ini
	@mkdir -p $(@D)
	{ sed '/^programs =/Q' $<; echo "programs = '$(abspath $(BUILD))/'"; sed '1,/^programs =/d' $<; } >$@

c-library: $(BUILD)/hexsim-cc
	@$< --prepare

c++-library: $(BUILD)/hexsim-c++
	@$< --prepare

test-end-to-end: c-library

test-toolchain: all c++-library $(BUILD)/tests/library/call
	BUILD=$(BUILD) $(PYTEST) --numprocesses=$$(nproc) tests/toolchain $(PYTEST_FLAGS)

# The libraries that are built go along, so that the installed compiler need not fetch or build them.
install-toolchain: $(BUILD)/hexsim-cc
	rm -rf $(INSTALLED)/share/hexsim/toolchain
	install -d $(INSTALLED)/bin $(INSTALLED)/share/hexsim/toolchain/libraries
	find toolchain -type f ! -name '*.mk' ! -name '*.pyc' ! -name '.*' \
	    -exec cp --parents -t $(INSTALLED)/share/hexsim {} +
	$< --print-libraries | xargs -r -d '\n' cp -r -t $(INSTALLED)/share/hexsim/toolchain/libraries
	chmod -R u=rwX,go=rX $(INSTALLED)/share/hexsim/toolchain
	ln -s hexsim-cc $(INSTALLED)/share/hexsim/toolchain/hexsim-c++
	ln -sf $(DRIVERS:%=../share/hexsim/toolchain/%) $(INSTALLED)/bin
	install -m 644 -t $(INSTALLED)/share/hexsim packaging/meson-cross.ini
