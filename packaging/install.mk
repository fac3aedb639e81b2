# make install, make uninstall and make deb. docs/installing.md describes them.
# No installed file names the prefix, so the tree may be moved.

PREFIX ?= /usr/local
INSTALLED = '$(DESTDIR)$(PREFIX)'
VERSION := $(shell sed -n 's/^.define HEXSIM_VERSION "\(.*\)"/\1/p' sim/hexsim.h)
COMMANDS := hexsim hexsim-test hexsim-merge
MAN_PAGES := $(patsubst %,$(BUILD)/man/%.1,$(COMMANDS) $(DRIVERS))

# The pages keep their places, and the sources to which they link go with them, so that every link works.
PAGES = $(wildcard README.md CHANGELOG.md docs/*.md)
LINKED_SOURCES = $(shell grep -ohP '\x5d\x28\.\./\K[\w/.-]+\.\w+' docs/*.md)
DOCUMENTS = LICENSE $(PAGES) $(filter-out examples/%,$(LINKED_SOURCES))

.PHONY: install uninstall deb lint-deb

SUMMARY_hexsim := simulate a Hexagon DSP program
SUMMARY_hexsim-test := run Hexagon programs as a test suite
SUMMARY_hexsim-merge := merge the reports of many runs of hexsim
SUMMARY_hexsim-cc := compile C for hexsim
SUMMARY_hexsim-c++ := compile C++ for hexsim

$(MAN_PAGES): $(BUILD)/man/%.1: $(BUILD)/% packaging/manual.h2m
	@mkdir -p $(@D)
	help2man --no-info --name='$(SUMMARY_$*)' --version-string=$(VERSION) --include=packaging/manual.h2m --output=$@ $<

$(BUILD)/hexsim.pc: packaging/hexsim.pc.in sim/hexsim.h
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< >$@

# Tests that run side by side install them.
test-end-to-end: $(MAN_PAGES) $(BUILD)/hexsim.pc

install: all install-toolchain $(MAN_PAGES) $(BUILD)/hexsim.pc
	install -d $(addprefix $(INSTALLED)/,bin lib/hexsim/compat share/bash-completion/completions)
	install -t $(INSTALLED)/lib/hexsim $(COMMANDS:%=$(BUILD)/%)
	find $(BUILD)/compat -type f -executable -exec install -t $(INSTALLED)/lib/hexsim/compat {} +
	ln -sf $(COMMANDS:%=../lib/hexsim/%) $(INSTALLED)/bin
	install -m 644 -t $(INSTALLED)/lib $(SHARED_LIBRARY)
	ln -sf $(SONAME) $(INSTALLED)/lib/libhexsim.so
	install -D -m 644 -t $(INSTALLED)/lib/pkgconfig $(BUILD)/hexsim.pc
	install -D -m 644 -t $(INSTALLED)/include sim/hexsim.h
	install -D -m 644 -t $(INSTALLED)/share/man/man1 $(MAN_PAGES)
	install -m 644 packaging/completion.bash $(INSTALLED)/share/bash-completion/completions/hexsim
	for name in $(filter-out hexsim,$(COMMANDS)); do \
	    ln -sf hexsim $(INSTALLED)/share/bash-completion/completions/$$name || exit; done
	install -D -m 644 -t $(INSTALLED)/share/hexsim $(wildcard packaging/*.cmake) packaging/target.h.in \
	    packaging/hexsim_core.py
	for file in $(shell find examples -type f ! -name '*.mk'); do \
	    install -D -m 644 $$file $(INSTALLED)/share/hexsim/$$file || exit; done
	for file in $(DOCUMENTS); do install -D -m 644 $$file $(INSTALLED)/share/doc/hexsim/$$file || exit; done
	ln -sfn ../../hexsim/examples $(INSTALLED)/share/doc/hexsim/examples

uninstall:
	rm -rf $(addprefix $(INSTALLED)/,lib/hexsim share/hexsim share/doc/hexsim)
	rm -f $(addprefix $(INSTALLED)/,lib/$(SONAME) lib/libhexsim.so lib/pkgconfig/hexsim.pc include/hexsim.h \
	    $(foreach name,$(COMMANDS) $(DRIVERS),bin/$(name) share/man/man1/$(name).1 share/bash-completion/completions/$(name)))

deb: all $(MAN_PAGES)
	@$(BUILD)/hexsim-cc --prepare || echo 'The package will have no C library: hexsim-cc will fetch it on first use.'
	rm -rf $(BUILD)/deb
	$(MAKE) --no-print-directory install DESTDIR=$(BUILD)/deb/debian/hexsim PREFIX=/usr
	packaging/build-deb $(BUILD)/deb $(VERSION) libiberty-dev $(if $(STATIC),libdw-dev libelf-dev libjansson-dev)

lint-deb: deb
	lintian --fail-on error $(BUILD)/hexsim_$(VERSION)_*.deb
