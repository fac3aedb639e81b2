# make demo: the edge filter, at both vector lengths. make demo-standalone: a bare-metal program.

.PHONY: demo demo-standalone

FREESTANDING = $(GUEST_CC) --target=hexagon-unknown-linux-musl -mcpu=hexagonv60 -mhvx -O2 -g -I. \
    -G0 -fno-pic -ffreestanding -nostdlib -static -fuse-ld=lld

$(BUILD)/examples/edges-%.elf: examples/edges.c $(wildcard examples/*.h)
	@mkdir -p $(@D)
	$(FREESTANDING) -mhvx-length=$*b $< -o $@

$(BUILD)/examples/brighten.elf: examples/brighten.c $(wildcard examples/*.h)
	@mkdir -p $(@D)
	$(FREESTANDING) -mhvx-length=128b $< -o $@

demo: all $(BUILD)/examples/edges-64.elf $(BUILD)/examples/edges-128.elf
	$(BUILD)/hexsim --stats --hvx-length=64 $(BUILD)/examples/edges-64.elf >$(BUILD)/examples/edges-64.png
	$(BUILD)/hexsim --stats --hvx-length=128 $(BUILD)/examples/edges-128.elf >$(BUILD)/examples/edges.png
	cmp $(BUILD)/examples/edges-64.png $(BUILD)/examples/edges.png
	@echo "Both vector lengths drew the same picture: open $(BUILD)/examples/edges.png"

STANDALONE_SOURCE ?= examples/standalone/dot_product.c

demo-standalone: all
	@mkdir -p $(BUILD)/examples
	$(GUEST_CC) --config=examples/standalone/clang.cfg -O2 -g -mhvx -mhvx-length=128b $(STANDALONE_SOURCE) \
	    -o $(BUILD)/examples/standalone.elf
	$(BUILD)/hexsim $(BUILD)/examples/standalone.elf
