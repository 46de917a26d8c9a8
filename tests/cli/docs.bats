#!/usr/bin/env bats
# SPDX-License-Identifier: Apache-2.0
# bats file_tags=once
# The manual against the program. tests/lab/guide.bats runs the guide's commands.

load helpers

@test "the generated pages are what make docs writes" {
	local page
	"$ROOT/scripts/write-reference" "$BATS_TEST_TMPDIR"
	for page in commands fields metrics findings; do
		diff "$ROOT/docs/reference/$page.md" "$BATS_TEST_TMPDIR/$page.md"
	done
}

@test "every link of the manual leads to a file, and to a heading in it" {
	local page link target count=0
	for page in "$ROOT"/{README.md,docs/*.md,docs/*/*.md}; do
		while read -r link; do
			target=${link%%#*}
			target=${page%/*}/${target:-${page##*/}}
			[ -e "$target" ] || fail "$page: $link"
			[[ $link != *#* ]] || sed -nE 's/^#+ //p' "$target" | tr 'A-Z ' a-z- | tr -cd 'a-z0-9_\n-' |
				grep -qx "${link#*#}" || fail "$page: $link"
			count=$((count + 1))
		done < <(grep -oP '\]\(\K(?!https:)[^)]+' "$page")
	done
	((count > 40))
}

@test "each command's --help has its own options, and two examples that it accepts" {
	local command example words
	for command in $("$ROOT/build/scripts/docs/tables" commands); do
		run -0 "$IBTRACE" "$command" --help
		assert_line --index 0 --partial "ibtrace $command"
		mapfile -t words < <(sed '1,/^Examples:/d' <<<"$output")
		assert_equal "$command ${#words[@]}" "$command 2"
		for example in $(printf '%s\n' "${words[@]}" | sed -E "s/.*ibtrace $command//; s/ (--|\|) .*//" | grep -oE ' --[a-z-]+'); do
			assert_line --regexp "^ +(-., )?$example"
		done
	done
	run -0 "$IBTRACE" fleet --help
	refute_output --partial --listen
}
