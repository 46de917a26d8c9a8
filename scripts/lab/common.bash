# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# What the lab's scripts on the host share.

lab=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
cache=${IBTRACE_LAB_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ibtrace-lab}
PATH=$PATH:/usr/sbin:/sbin
apt=(-o APT::Sandbox::User="$(id -un)")
export lab cache

say() {
	echo "lab: $*" >&2
}

die() {
	say "$@"
	exit 1
}

# lock FILE WHY: holds FILE's lock on descriptor 9 until this process and its children end.
lock() {
	[ -e "$1" ] || (umask 022 && : >>"$1")
	exec 9<"$1"
	flock -n 9 && return
	say "waiting: $2"
	flock 9
}

# use_suite DIR SUITE [ARCHITECTURE]: turns `download` and "${apt[@]}" to another of Debian's suites,
# with lists of their own in DIR. apt's own lists stay as they are.
use_suite() {
	local mirror architecture=${3:-amd64}
	# shellcheck disable=SC2016 # apt's own variable
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
	mkdir -p "$1"/{lists,cache/archives}/partial
	: >"$1/status"
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $2 main" >"$1/sources.list"
	apt+=(-o Dir::Etc::SourceList="$1/sources.list" -o Dir::Etc::SourceParts=/dev/null
		-o Dir::State::Lists="$1/lists" -o Dir::State::status="$1/status" -o Dir::Cache="$1/cache"
		-o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture")
	apt-get -qq "${apt[@]}" update >&2
}

# download DIR PACKAGE...: fetches Debian packages into DIR and installs nothing.
download() {
	local dir=$1
	shift
	mkdir -p "$dir"
	(cd "$dir" && apt-get -qq "${apt[@]}" download "$@" >&2)
}

# The release of the kernel unpacked in DIR, as uname -r prints it.
release_of() {
	basename "$1"/lib/modules/*
}
