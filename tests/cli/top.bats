#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0

load helpers
load ../support/screen

# open_top SIZE [VARIABLE=VALUE]... [OPTION]...
open_top() {
	local size=$1 variables=()
	shift
	while [[ ${1:-} == *=* ]]; do
		variables+=("$1")
		shift
	done
	open_screen "$size" env "${variables[@]}" "$IBTRACE" --sysfs "$SYSFS" "$@" 0.2
	see 'q quit'
}

@test "top: thirteen ports fit 80x24, with rates, totals and what is missing" {
	add_adapters 13
	set_traffic mlx5_12 5000000000000 7000000000000
	drive mlx5_3=25000000000:0
	open_top 80x24 --title 'a label'
	see 'mlx5_3 +Active 400G ━━── (49|50|51)% +0 2[45]\.[0-9]G( +[-0]){3} +0 +[0-9.]+[GT] +0 +(▆|▇)+'
	see 'mlx5_12 Active 400G ──── +0% +0 +0( +[-0]){3} 7\.00T 5\.00T'
	see 'total +13/13'
	see 'ibtrace .* a label'
	see 'kernel probes.* off: '
	assert_equal "$(screen | grep -c 'mlx5_[0-9]* *Active')" 13
	press q
	assert_left_cleanly 0
	see 'the shell before'
}

@test "top: keys select, scroll, open, sort, filter, pause and explain" {
	add_adapters 30
	set_counter mlx5_1 symbol_error 41
	drive mlx5_17=1000000000
	open_top 80x24
	see_no mlx5_29
	press End
	see '▌mlx5_29'
	press g j Down k
	see '▌mlx5_1 '
	press Enter
	see 'firmware 28\.39\.1002'
	press Tab Tab
	see 'symbol_error 41'
	press Escape
	see_no symbol_error
	press s
	see $'TREND\n.mlx5_17'
	press / 5 _ 2 Enter
	see 'total +11/11'
	press p
	see PAUSED
	press p '?'
	see 'reverse'
	press '?' 2
	see unattributed
	press 3
	see 'No work request was timed'
	press 4
	see CONFIRMED
	press 5
	see 'No event'
	press 6 G
	see 'counters +on'
	press Escape
	assert_left_cleanly 0
}

@test "top: r samples at once" {
	add_adapter mlx5_0
	open_screen 80x24 "$IBTRACE" --sysfs "$SYSFS" 1h
	see 'mlx5_0 Active 400G ──── +- '
	refreshed() {
		press r
		screen_has '──── +0% '
	}
	wait_until refreshed
}

@test "top: the detail chart is braille, and the view follows a resize" {
	add_adapters 2
	drive mlx5_0=14000000000
	open_top 200x40
	press Enter
	see 'mlx5_0 +Active +400G IB .* 1[34]\.[0-9] GB/s'
	chart_is_drawn() {
		screen | LC_ALL=C grep -q $'\xe2[\xa0-\xa3]'
	}
	wait_until chart_is_drawn
	terminal resize-window -x 3 -y 2
	see_no mlx5_0
	terminal resize-window -x 60 -y 20
	see 'wire B/s'
	assert_regex "$(screen | sed -n 20p)" 'q quit'
	press q
	assert_left_cleanly 0
}

@test "top: ports come, fall and go while it runs" {
	add_adapters 2
	open_top 100x24
	press j
	add_adapter mlx5_2
	unplug mlx5_0
	see 'mlx5_2 +Active'
	see 'mlx5_0 +Down'
	see 'link-down +mlx5_0'
	rm -r "$SYSFS/class/infiniband/mlx5_1"
	see_no 'mlx5_1 +Active'
	rm -r "$SYSFS"/class/infiniband/*
	see 'No RDMA port'
	press Enter j 4 q
	assert_left_cleanly 0
}

@test "top: the static binary draws Unicode in a root with no terminfo and no locale" {
	local jail=$BATS_TEST_TMPDIR/root
	new_sysfs "$jail/tree"
	add_adapter mlx5_0
	cp "$ROOT/build/ibtrace" "$jail"
	open_screen 80x24 unshare --user --map-root-user --root="$jail" /ibtrace --sysfs /tree 0.2
	see '▌mlx5_0 Active 400G ──── +0%'
	press q
	assert_left_cleanly 0
}

@test "top: works with an unknown TERM, an empty one and an old one" {
	add_adapter mlx5_0
	local term
	for term in no-such-terminal '' vt100; do
		open_top 80x24 "TERM=$term"
		see 'mlx5_0 Active'
		press q
		assert_left_cleanly 0
	done
}

@test "top: prints a table on a dumb terminal, and JSON under --json" {
	add_adapter mlx5_0
	open_screen 100x24 env TERM=dumb "$IBTRACE" top --sysfs "$SYSFS" 0.1 1
	assert_left_cleanly 0
	see 'the shell before.*mlx5_0 +Active'
	open_screen 200x60 "$IBTRACE" top --sysfs "$SYSFS" --json 0.1 1
	assert_left_cleanly 0
	see 'the shell before.*"schema":1'
}

@test "top: is ASCII outside a UTF-8 locale, and Unicode in one that is not installed" {
	add_adapter mlx5_0
	drive mlx5_0=25000000000
	open_top 80x24 LC_ALL=C
	see '>mlx5_0 Active 400G ##\.\. .*[o*]{2}'
	assert_equal "$(screen | LC_ALL=C tr -d ' -~\n')" ''
	open_top 80x24 LC_ALL=xx_XX.UTF-8
	see '▌mlx5_0'
}

@test "top: has colour unless NO_COLOR is set" {
	add_adapter mlx5_0
	open_top 80x24
	assert_regex "$(screen -e)" $'\e\\[38;5;'
	open_top 80x24 NO_COLOR=1
	refute_regex "$(screen -e)" $'\e\\[([0-9]+;)*[34][0-8]'
}

@test "top: restores the terminal on a signal, a crash and the end of COUNT" {
	add_adapter mlx5_0
	local signal
	for signal in TERM HUP QUIT USR1 SEGV ABRT; do
		open_top 80x24
		kill "-$signal" "$(screen_pid)"
		assert_left_cleanly
	done
	open_top 80x24
	press C-c
	assert_left_cleanly 0
	open_screen 80x24 "$IBTRACE" --sysfs "$SYSFS" 0.1 3
	assert_left_cleanly 0
}

@test "top: gives the terminal back while it is suspended" {
	add_adapter mlx5_0
	open_top 80x24
	kill -TSTP "$(screen_pid)"
	wait_until screen_is_restored
	wait_until grep -q '^State:.T' "/proc/$(screen_pid)/status"
	kill -CONT "$(screen_pid)"
	see 'mlx5_0 Active'
	press q
	assert_left_cleanly 0
}

@test "top: ends when its terminal goes" {
	add_adapter mlx5_0
	open_top 80x24
	terminal kill-session
	wait_until has_exited "$(screen_pid)"
}

@test "top: a hostile device name and title stay text" {
	add_adapter $'\e]2;owned\a\xff'
	open_top 120x24 --title $'\e[2J'
	see '\\x1b]2;owned\\x07\\xff +Active'
	see '\\x1b\[2J'
	refute_regex "$(terminal display -p '#{pane_title}')" owned
}
