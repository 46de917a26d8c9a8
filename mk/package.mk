# SPDX-License-Identifier: Apache-2.0
#   make install, make uninstall   under $(DESTDIR)$(PREFIX)
#   make deb                       a Debian package in build/dist
#   make rpm, make image           an RPM and an OCI image of the static binary, likewise
#   make dist                      a tarball of the static binary there, with its checksum
#   make arm64, dist-arm64         cross-build into build/arm64; test-arm64 runs it under QEMU

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
UNITDIR ?= $(PREFIX)/lib/systemd/system

DIST_DIR ?= $(BUILD)/dist
MACHINE := $(firstword $(subst -, ,$(TARGET)))
DIST_NAME := ibtrace-$(VERSION)-linux-$(MACHINE)
UNITS := ibtrace-serve.service ibtrace-record.service
DATA_FILES := $(patsubst packaging/%,%,$(wildcard packaging/*.json packaging/*.yml packaging/*.jq \
	packaging/slurm/* packaging/kubernetes/*))
INSTALLED_BINARY := $(BUILD)/ibtrace
PACKAGED := $(BUILD)/ibtrace.1 $(wildcard packaging/*.* packaging/*/* docs/*/* *.md)

# The time of the last commit, so that building it again gives the same packages.
SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct 2>/dev/null || date +%s)

.PHONY: install uninstall deb rpm image dist arm64 dist-arm64 test-arm64

# See userspace/base/no_lookups.c.
LOOKUPS := getaddrinfo getprotobyname getprotobynumber getservbyname
$(BUILD)/ibtrace: override LDFLAGS += $(foreach name,$(LOOKUPS),-u __wrap_$(name) -Wl,--wrap=$(name))

$(BUILD)/ibtrace.1: packaging/ibtrace.1.scd
	$(say) MAN $@
	$(Q)mkdir -p $(@D)
	$(Q)SOURCE_DATE_EPOCH=$(SOURCE_DATE_EPOCH) scdoc <$< >$@

install: $(INSTALLED_BINARY) $(BUILD)/ibtrace.1
	$(say) INSTALL "$(DESTDIR)$(PREFIX)"
	$(Q)install -D -m 755 $(INSTALLED_BINARY) "$(DESTDIR)$(BINDIR)/ibtrace"
	$(Q)install -D -m 644 $(BUILD)/ibtrace.1 "$(DESTDIR)$(MANDIR)/man1/ibtrace.1"
	$(Q)install -D -m 644 packaging/completion.bash \
		"$(DESTDIR)$(DATADIR)/bash-completion/completions/ibtrace"
	$(Q)for file in $(DATA_FILES); do \
		install -D -m 644 -T packaging/$$file "$(DESTDIR)$(DATADIR)/ibtrace/$$file" || exit; \
	done
	$(Q)chmod 755 "$(DESTDIR)$(DATADIR)"/ibtrace/slurm/*
	$(Q)for unit in $(UNITS); do \
		sed 's|=/usr/local/bin/ibtrace|="$(BINDIR)/ibtrace"|' packaging/$$unit | \
			install -D -m 644 /dev/stdin "$(DESTDIR)$(UNITDIR)/$$unit" || exit; \
	done

uninstall:
	$(Q)rm -f "$(DESTDIR)$(BINDIR)/ibtrace" "$(DESTDIR)$(MANDIR)/man1/ibtrace.1" \
		"$(DESTDIR)$(DATADIR)/bash-completion/completions/ibtrace" \
		$(DATA_FILES:%="$(DESTDIR)$(DATADIR)/ibtrace/%") $(UNITS:%="$(DESTDIR)$(UNITDIR)/%")
	$(Q)[ ! -d "$(DESTDIR)$(DATADIR)/ibtrace" ] || \
		find "$(DESTDIR)$(DATADIR)/ibtrace" -depth -type d -empty -delete

# The package's binary uses the system's libraries, so that their security updates reach it.
$(BUILD)/shared/ibtrace: $(BUILD)/userspace/cli/main.o $(BUILD)/libibtrace.a
	$(say) LINK $@
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) -pie -Wl,--gc-sections,--as-needed,-z,relro,-z,now $(LDFLAGS) $^ $(LIBRARIES) -o $@

deb: $(DIST_DIR)/.deb-built
$(DIST_DIR)/.deb-built: $(BUILD)/shared/ibtrace packaging/build-deb $(PACKAGED)
	$(Q)rm -rf $(BUILD)/deb
	$(Q)$(MAKE) --no-print-directory install INSTALLED_BINARY=$< DESTDIR=$(BUILD)/deb PREFIX=/usr \
		UNITDIR=/lib/systemd/system
	$(say) DEB $(DIST_DIR)
	$(Q)SOURCE_DATE_EPOCH=$(SOURCE_DATE_EPOCH) packaging/build-deb $(VERSION) $(BUILD)/deb $(DIST_DIR)
	$(Q)touch $@

dist: $(DIST_DIR)/$(DIST_NAME).tar.gz
$(DIST_DIR)/$(DIST_NAME).tar.gz: $(BUILD)/ibtrace packaging/build-tarball $(PACKAGED)
	$(Q)rm -rf $(BUILD)/$(DIST_NAME)
	$(Q)$(MAKE) --no-print-directory install DESTDIR=$(BUILD)/$(DIST_NAME) PREFIX=/usr/local
	$(say) TAR $@
	$(Q)SOURCE_DATE_EPOCH=$(SOURCE_DATE_EPOCH) STRIP=$(CROSS_COMPILE)strip \
		packaging/build-tarball $(BUILD)/$(DIST_NAME) $@ $(filter -l%,$(ARCHIVES))

# The static binary, so that one package serves every distribution that takes RPMs. Its notices
# come from dpkg, so a system without that packs the binary as it links there.
rpm: $(DIST_DIR)/.rpm-built
$(DIST_DIR)/.rpm-built: $(BUILD)/ibtrace $(PACKAGED) $(if $(shell command -v dpkg-query),$(DIST_DIR)/$(DIST_NAME).tar.gz)
	$(Q)rm -rf $(BUILD)/rpm
	$(Q)$(MAKE) --no-print-directory install DESTDIR=$(BUILD)/rpm/stage PREFIX=/usr
	$(say) RPM $(DIST_DIR)
	$(Q)$(CROSS_COMPILE)strip $(BUILD)/rpm/stage/usr/bin/ibtrace
	$(Q)mkdir -p $(BUILD)/rpm/stage/usr/share/doc/ibtrace $(DIST_DIR)
	$(Q)cp -r LICENSE README.md docs $(if $(filter %.tar.gz,$^),$(BUILD)/$(DIST_NAME)/notices) \
		$(BUILD)/rpm/stage/usr/share/doc/ibtrace
	$(Q)SOURCE_DATE_EPOCH=$(SOURCE_DATE_EPOCH) rpmbuild --quiet -bb --target $(MACHINE) \
		-D "_topdir $(abspath $(BUILD))/rpm" -D "_dbpath $(abspath $(BUILD))/rpm/db" \
		-D "stage $(abspath $(BUILD))/rpm/stage" -D "_rpmdir $(abspath $(DIST_DIR))" \
		-D '_build_name_fmt %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm' \
		-D 'ibtrace_version $(VERSION)' packaging/ibtrace.spec >/dev/null
	$(Q)touch $@

image: $(DIST_DIR)/$(DIST_NAME).oci.tar
$(DIST_DIR)/$(DIST_NAME).oci.tar: $(DIST_DIR)/$(DIST_NAME).tar.gz packaging/build-image
	$(say) IMAGE $@
	$(Q)SOURCE_DATE_EPOCH=$(SOURCE_DATE_EPOCH) packaging/build-image $(VERSION) \
		$(if $(filter aarch64,$(MACHINE)),arm64,amd64) $< $@

test-programs: deb dist rpm image

arm64 dist-arm64:
	@scripts/install-packages build cross
	@sysroot=$$(packaging/arm64-libraries) && \
	$(MAKE) $(BUILD_IN_PARALLEL) $(if $(filter dist%,$@),dist,all) BUILD=$(BUILD)/arm64 \
		DIST_DIR=$(DIST_DIR) CROSS_COMPILE=aarch64-linux-gnu- \
		CPPFLAGS="-isystem $$sysroot/usr/include" \
		LDFLAGS="-L$$sysroot/usr/lib/aarch64-linux-gnu -L$$sysroot/lib/aarch64-linux-gnu"

test-arm64: arm64
	@scripts/install-packages lab test
	@bats tests/arm64
	@IBTRACE=$(BUILD)/arm64/ibtrace scripts/lab/test arm64 tests/kernels/portable.bats
