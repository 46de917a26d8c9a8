# SPDX-License-Identifier: Apache-2.0
#   make        build/ibtrace, one static binary
#   make run    install what is missing, build, and show live traffic
#   make test   install what is missing, build, and run the usual tests
# V=1 shows the commands.

VERSION := 0.1.0
BUILD ?= build
CROSS_COMPILE ?=
ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
ifeq ($(origin AR),default)
AR := $(CROSS_COMPILE)ar
endif
CLANG ?= clang
BPFTOOL ?= $(or $(shell command -v bpftool),/usr/sbin/bpftool)
PKG_CONFIG ?= $(CROSS_COMPILE)pkg-config

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wformat=2 -Wundef -Wwrite-strings
LANGUAGE := -std=c11 -D_GNU_SOURCE -DIBTRACE_VERSION='"$(VERSION)"' -Iuserspace -Iinclude \
	-isystem $(BUILD)/skeletons -isystem /usr/include/libnl3
HARDENING := -fstack-protector-strong -D_FORTIFY_SOURCE=2 -ffunction-sections -fdata-sections
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
LIBRARIES := -larchive -lbpf -ldw -lelf -lz -llzma -lbz2 -lzstd -lnl-3 -ljson-c -lyajl -lunistring \
	-levent_extra -levent_core -lncursesw -ltinfo -lcap -lm -pthread

ARCHIVES := $(LIBRARIES:-lyajl=-lyajl_s)
# RHEL ships few static archives, and Debian 13's libelf.a is incomplete. There the binary uses the
# system's libraries.
LINKED = $(shell echo 'int main(void) { return 0; }' | \
	$(CC) -static -u elf_begin $(LDFLAGS) -xc - $(ARCHIVES) -o /dev/null 2>/dev/null && \
	echo -static $(ARCHIVES) || echo $(LIBRARIES))

ifeq ($(V),1)
say := @true
else
say := @printf '  %-8s %s\n'
Q := @
endif

SOURCES := $(sort $(wildcard userspace/*/*.c userspace/*/*/*.c))
LIBRARY_SOURCES := $(filter-out userspace/cli/main.c,$(SOURCES))

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean
all: $(BUILD)/ibtrace

clean:
	rm -rf $(BUILD)

# $(1): a folder for the objects and their archive; $(2): the compiler; $(3): its flags.
define flavour
$(1)/%.o: %.c | $$(SKELETONS)
	$$(say) CC $$@
	$$(Q)mkdir -p $$(@D)
	$$(Q)$(2) $$(LANGUAGE) $$(WARNINGS) $$(CPPFLAGS) $(3) -MD -MP -c $$< -o $$@

$(1)/libibtrace.a: $$(LIBRARY_SOURCES:%.c=$(1)/%.o)
	$$(say) AR $$@
	$$(Q)rm -f $$@ && $$(AR) qcs $$@ $$^

-include $$(wildcard $(1)/userspace/*/*.d $(1)/userspace/*/*/*.d $(1)/tests/*/*.d $(1)/tests/*/*/*.d)
endef

# BPF comes first: it names the skeletons that must exist before any C is compiled.
include mk/bpf.mk
include $(filter-out mk/bpf.mk,$(sort $(wildcard mk/*.mk)))

$(eval $(call flavour,$(BUILD),$$(CC),$$(HARDENING) $$(CFLAGS)))
$(eval $(call flavour,$(BUILD)/sanitize,$$(CC),$$(SANITIZERS) -O1 -g))

$(BUILD)/ibtrace: $(BUILD)/userspace/cli/main.o $(BUILD)/libibtrace.a
	$(say) LINK $@
	$(Q)$(CC) -Wl,--gc-sections $(LDFLAGS) $^ $(LINKED) -o $@

$(BUILD)/sanitize/ibtrace: $(BUILD)/sanitize/userspace/cli/main.o $(BUILD)/sanitize/libibtrace.a
	$(say) LINK $@
	$(Q)$(CC) $(SANITIZERS) $^ $(LIBRARIES) -o $@
