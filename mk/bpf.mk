# SPDX-License-Identifier: Apache-2.0
# bpf/*/NAME.bpf.c becomes NAME.skel.h, which carries the object inside the binary.

TARGET := $(shell $(CC) -dumpmachine)
BPF_ARCH := $(if $(filter aarch64%,$(TARGET)),arm64,x86)
BPF_SOURCES := $(wildcard bpf/*/*.bpf.c)
# Older verifiers refuse a structure on the stack whose padding is unset, so there may be none.
BPF_FLAGS := -Wpadded -target bpf -mcpu=v3 -std=gnu11 -O2 -g -Wall -Wextra -Werror -Wno-unused-parameter \
	-D__TARGET_ARCH_$(BPF_ARCH) -Ibpf -Iinclude -Ivmlinux -idirafter /usr/include/$(TARGET) \
	-idirafter /usr/$(TARGET)/include
SKELETONS := $(patsubst %.bpf.c,$(BUILD)/skeletons/%.skel.h,$(notdir $(BPF_SOURCES)))
vpath %.bpf.c $(sort $(dir $(BPF_SOURCES)))

$(BUILD)/bpf/%.unlinked.o: %.bpf.c
	$(say) BPF $@
	$(Q)mkdir -p $(@D)
	$(Q)$(CLANG) $(BPF_FLAGS) -MD -MP -c $< -o $@

# Linking drops the DWARF and keeps the BTF.
$(BUILD)/skeletons/%.skel.h: $(BUILD)/bpf/%.unlinked.o
	$(say) SKELETON $@
	$(Q)mkdir -p $(@D)
	$(Q)$(BPFTOOL) gen object $(BUILD)/bpf/$*.bpf.o $<
	$(Q)$(BPFTOOL) gen skeleton $(BUILD)/bpf/$*.bpf.o name $*_bpf >$@

-include $(wildcard $(BUILD)/bpf/*.d)
