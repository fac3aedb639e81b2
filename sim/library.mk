# libhexsim. $(BUILD)/lib is laid out as an installed lib is.
SONAME := libhexsim.so.1
SHARED_LIBRARY := $(BUILD)/lib/$(SONAME)

all: $(SHARED_LIBRARY)

$(SHARED_LIBRARY): $(filter $(BUILD)/sim/library/%,$(OBJECTS)) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -shared -Wl,-soname,$(SONAME) -Wl,--as-needed,--exclude-libs,libiberty.a $^ $(LDLIBS) -o $@
	ln -sf $(SONAME) $(@D)/libhexsim.so

# Its tests and its example see nothing but the header and the shared library.
LIBRARY_EXAMPLES := $(addprefix $(BUILD)/examples/library/,host_test uart)
LIBRARY_USERS := $(BUILD)/tests/library/api $(BUILD)/tests/library/call $(LIBRARY_EXAMPLES)
test-end-to-end: $(LIBRARY_USERS)

$(LIBRARY_EXAMPLES:=.o): private override CPPFLAGS += -Isim
$(BUILD)/tests/library/api: private USER_LIBS = $(shell pkg-config --libs check)
$(LIBRARY_USERS): %: %.o $(SHARED_LIBRARY)
	$(CC) $(LDFLAGS) $^ -Wl,-rpath,'$$ORIGIN/../../lib' $(USER_LIBS) -o $@
