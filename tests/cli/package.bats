#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# bats file_tags=once
# The ways to install ibtrace. `make test-programs` has built the packages.

load helpers

setup() {
	unset MAKEFLAGS MAKELEVEL
	PATH=$PATH:/usr/sbin:/sbin
	VERSION=$(sed -n 's/^VERSION := //p' "$ROOT/Makefile")
	DEB=$ROOT/build/dist/ibtrace_${VERSION}_$(dpkg --print-architecture).deb
	TARBALL=ibtrace-$VERSION-linux-$(uname -m)
	MANUAL=$ROOT/build/ibtrace.1
	cd "$BATS_TEST_TMPDIR" || return
}

# does_its_job SYSFS COMMAND...: it reads a port of the tree that it knows as SYSFS.
does_its_job() {
	add_adapter mlx5_0
	set_traffic mlx5_0 123456000 4000
	run -0 --separate-stderr "${@:2}" ports --sysfs "$1" --json 10ms 1
	assert_equal "$(json '.adapters[0].ports[0].counters.tx_bytes')" 123456000
	run -0 "${@:2}" --version
	assert_line --index 0 "ibtrace $VERSION"
}

# Every long option that --help shows, and every subcommand that the program defines.
long_options() {
	"$ROOT/build/ibtrace" --help | sed -nE 's/^ {2,6}(-., )?(--[a-z-]+).*/\2/p' | sort -u
}

subcommands() {
	sed -nE 's/^\tX\(([a-z]+),.*/\1/p' "$ROOT/userspace/cli/commands.h" | sort
}

# completions WORD...: what bash would offer for the last word.
completions() {
	# shellcheck disable=SC2016
	bash -c 'source /usr/share/bash-completion/bash_completion && source "$1" && shift
		COMP_WORDS=(ibtrace "$@") COMP_CWORD=$# COMP_LINE="ibtrace $*"
		COMP_POINT=${#COMP_LINE}
		_ibtrace 2>/dev/null
		printf "%s\n" "${COMPREPLY[@]}" | sort' - "$ROOT/packaging/completion.bash" "$@"
}

# bats test_tags=slow
@test "install: a clone builds, installs under PREFIX and DESTDIR, works alone, and uninstalls" {
	local places=(PREFIX=/opt/rdma "DESTDIR=$PWD/staged root")
	git clone --quiet "file://$ROOT" clone
	make -s -C clone -j"$(nproc)" CFLAGS=-O0 install "${places[@]}" >/dev/null
	mv clone elsewhere
	assert_equal "$(cd "staged root/opt/rdma" && find . -type f -printf '%m %P\n' | LC_ALL=C sort)" \
		"644 lib/systemd/system/ibtrace-record.service
644 lib/systemd/system/ibtrace-serve.service
644 share/bash-completion/completions/ibtrace
644 share/ibtrace/alerts.yml
644 share/ibtrace/dashboard.json
644 share/ibtrace/kubernetes/daemonset.yaml
644 share/ibtrace/kubernetes/podmonitor.yaml
644 share/ibtrace/report.schema.json
644 share/ibtrace/totals.jq
644 share/man/man1/ibtrace.1
755 bin/ibtrace
755 share/ibtrace/slurm/epilog
755 share/ibtrace/slurm/health-check"
	grep -q '^ExecStart="/opt/rdma/bin/ibtrace" serve' "staged root"/opt/rdma/lib/systemd/system/*-serve.service
	does_its_job sys "staged root/opt/rdma/bin/ibtrace"
	make -s -C elsewhere uninstall "${places[@]}"
	assert_equal "$(find "staged root" -type f)" ''
}

@test "deb: lintian has nothing to say, and nothing is overridden" {
	run -0 --separate-stderr lintian --no-override --fail-on error,warning "$DEB"
	assert_output ''
}

@test "deb: dpkg installs it, it works, and a purge leaves nothing" {
	local dpkg=(dpkg --root="$PWD/root" --log=/dev/null --force-not-root --force-script-chrootless)
	mkdir -p root/var/lib/dpkg
	# The empty root has no libraries; this machine must have all that the package asks for.
	dpkg-checkbuilddeps -I -d "$(dpkg-deb --field "$DEB" Depends)" <(printf 'Source: ibtrace\n\nPackage: ibtrace\nArchitecture: any\n')
	run -0 "${dpkg[@]}" --force-depends --install "$DEB"
	does_its_job sys root/usr/bin/ibtrace
	run -0 "${dpkg[@]}" --purge ibtrace
	assert_equal "$(find root -type f -not -path 'root/var/lib/dpkg/*')" ''
}

@test "dist: the checksums hold, each library has its notice, and it runs in an empty chroot" {
	local source
	(cd "$ROOT/build/dist" && sha256sum --quiet --check "$TARBALL.tar.gz.sha256")
	tar -xzf "$ROOT/build/dist/$TARBALL.tar.gz"
	(cd "$TARBALL" && sha256sum --quiet --check SHA256SUMS)
	for source in glibc elfutils json-c libarchive yajl libbpf libcap2 libevent libnl3 libunistring libzstd ncurses uthash zlib; do
		grep -qi copyright "$TARBALL/notices/$source.txt"
		grep -q "^$source [0-9]" "$TARBALL/notices/README"
	done
	ls "$TARBALL"/LICENSE "$TARBALL"/notices/common-licenses/LGPL-{2.1,3}
	new_sysfs "$PWD/root/tree"
	cp "$TARBALL/bin/ibtrace" root/
	does_its_job /tree unshare --user --map-root-user chroot root /ibtrace
}

@test "rpm: rpm installs it in an empty root, where it works, and erases it" {
	local as_root=(unshare --user --map-root-user)
	# The empty root lacks all that it asks for: a shell, for its scripts.
	assert_equal "$(rpm --dbpath "$PWD/db" -qRp "$ROOT"/build/dist/ibtrace-"$VERSION"-*.rpm | grep -v ^rpmlib | sort -u)" /bin/sh
	run -0 "${as_root[@]}" rpm --root "$PWD/root" --dbpath /db --nodeps --noscripts --install "$ROOT"/build/dist/ibtrace-"$VERSION"-*.rpm
	ls root/usr/share/doc/ibtrace/notices/glibc.txt root/usr/share/ibtrace/slurm/epilog
	new_sysfs "$PWD/root/tree"
	does_its_job /tree "${as_root[@]}" chroot root /usr/bin/ibtrace
	run -0 "${as_root[@]}" rpm --root "$PWD/root" --dbpath /db --noscripts --erase ibtrace
	assert_equal "$(find root/usr -type f)" ''
}

@test "image: skopeo reads it, and its entry point works in what umoci unpacks" {
	local entry
	skopeo --insecure-policy copy --quiet "oci-archive:$ROOT/build/dist/$TARBALL.oci.tar" oci:layout:copy
	umoci unpack --rootless --image layout:copy container
	entry=$(jq -r '.process.args[0]' container/config.json)
	new_sysfs "$PWD/container/rootfs/tree"
	does_its_job /tree unshare --user --map-root-user chroot container/rootfs "$entry"
	grep -q "image: .*ibtrace:$VERSION " "$ROOT/packaging/kubernetes/daemonset.yaml"
}

@test "units: systemd accepts them and rates them as sandboxed, and their commands run" {
	local unit words
	make -s -C "$ROOT" install PREFIX="$PWD/prefix" >/dev/null
	add_adapter mlx5_0
	for unit in prefix/lib/systemd/system/*.service; do
		run -0 env MANPATH="$PWD/prefix/share/man" systemd-analyze verify "$unit"
		refute_output --partial ibtrace
		run -0 systemd-analyze security --offline=true --threshold=45 "$unit"
		read -ra words < <(sed -nE "s|/var/lib/ibtrace|state|; s/^ExecStart=\"(.*)\"(.*) \\$.*/\\1\\2/p" "$unit")
		run -0 unshare --user --map-root-user --net sh -c 'ip link set lo up && exec "$@"' - \
			"${words[@]}" --sysfs "$SYSFS" 10ms 2
	done
	run -0 prefix/bin/ibtrace ports --from state
	assert_output --partial mlx5_0
}

@test "manual: it has its sections, and every subcommand and option" {
	local word count=0
	run -0 env MANWIDTH=200 LC_ALL=C.UTF-8 man --warnings --local-file "$MANUAL"
	refute_output --regexp '(troff|warning): '
	for word in EXAMPLES FIELDS OVERHEAD; do assert_line "$word"; done
	for word in $(subcommands) $(long_options); do
		grep -qE -- "^ {7}(.*, )?$word( |,|$)" <<<"$output" || fail "the manual lacks $word"
		count=$((count + 1))
	done
	((count > 40))
}

@test "completion: it offers exactly the subcommands and options, and values where it can" {
	assert_equal "$(completions '')" "$(subcommands)"
	assert_equal "$(completions procs --)" "$(long_options)"
	assert_equal "$(completions procs --by '' | xargs)" 'cgroup job user'
	add_adapters 2
	assert_equal "$(INFINIBAND_PATH=$SYSFS/class/infiniband completions -d ml | xargs)" 'mlx5_0 mlx5_1'
	: >night.ibtrace
	assert_equal "$(completions replay ni)" night.ibtrace
	for id in $(completions doctor --ignore ''); do
		run -0 "$ROOT/build/ibtrace" ports --sysfs "$SYSFS" --ignore "$id" 10ms 1
	done
}
