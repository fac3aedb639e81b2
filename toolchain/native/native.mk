# What `hexsim-cc --native` builds its bitcode from: generated functions for both tables of builtins, and a copy of the
# sources that they include. The digest names that bitcode in the cache.

NATIVE := $(BUILD)/native
NATIVE_UNITS := toolchain/native/scalar.c toolchain/native/hvx.c
NATIVE_FLAGS := -I$(NATIVE) -I. -I$(NATIVE)/include -Itoolchain/native/include -D__HVX__ -D__HVX_LENGTH__=128 -D__HEXAGON_ARCH__=79

.PHONY: install-native

all: $(NATIVE)/digest

$(NATIVE)/digest: $(BUILD)/generate gen/builtins.tsv gen/native_builtins.tsv $(DEFINITIONS) $(NATIVE_UNITS) \
    $(wildcard toolchain/native/*.h toolchain/native/include/* decode/*.h exec/isa/*.[ch] exec/cpu/*.[ch] hvx/*.h) | $(GENERATED)
	@rm -rf $(NATIVE) && mkdir -p $(NATIVE)/gen $(NATIVE)/include
	@cat gen/builtins.tsv gen/native_builtins.tsv >$(NATIVE)/gen/builtins.tsv
	@$(BUILD)/generate $(NATIVE)/gen $(NATIVE)/gen/builtins.tsv $(DEFINITIONS)
	@mv $(NATIVE)/gen/hexsim_builtins.inc $(NATIVE)/include && rm $(NATIVE)/gen/rows.* $(NATIVE)/gen/builtins.*
	@files=$$($(HOST_CC) $(NATIVE_FLAGS) -MM $(NATIVE_UNITS)) && cp --parents -t $(NATIVE) \
	    $$(printf '%s\n' $$files | grep '\.[ch]$$' | grep -v '^\(\./\)\?$(NATIVE)/' | grep -v /include/ | sed 's|^\./||' | sort -u)
	@cd $(NATIVE) && digest=$$(find . -type f | LC_ALL=C sort | xargs cat '$(CURDIR)'/toolchain/native/include/* | sha256sum) && \
	    echo "$$digest" >digest

install: install-native
install-native: install-toolchain $(NATIVE)/digest
	cp -rT $(NATIVE) $(INSTALLED)/share/hexsim/toolchain/native/sources
	chmod -R u=rwX,go=rX $(INSTALLED)/share/hexsim/toolchain/native/sources
