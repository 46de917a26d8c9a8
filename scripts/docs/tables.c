// SPDX-License-Identifier: Apache-2.0
/* tables commands|keys|metrics|findings: prints that table of the program, for write-reference. */

#include "base/text.h"
#include "cli/commands.h"
#include "view/prometheus/prometheus.h"
#include "view/top/top.h"

static void print_keys(const char *title, const struct key_help *key)
{
	printf("\n## Keys of %s\n\n| Key | Does |\n|---|---|\n", title);
	for (; key->keys; key++)
		printf("| `%s` | %s |\n", key->keys, key->meaning);
}

#define PRINT_NAME(name, ...)          puts(#name);
#define FAMILY(title, text)            printf("\n## %s\n\n%s\n", title, text);
#define FINDING(id, scope, rule, next) printf("\n### %s\n\n%s\n\n**Next:** %s\n", id, rule, next);

static void print_findings(void)
{
	puts("[How findings are judged](../internals/judging.md) has what these rules share.");
#include "model/finding_table.h"
}

int main(int argc, char **argv)
{
	const char *table = argc == 2 ? argv[1] : "";

	if (text_equal(table, "commands")) {
		COMMANDS(PRINT_NAME)
	} else if (text_equal(table, "keys")) {
		print_keys("top", top_keys);
		print_keys("replay", player_keys);
	} else if (text_equal(table, "metrics")) {
		prometheus_print(
			&(struct metrics){ .lists_all = true, .latest = &(struct snapshot){ 0 } },
			stdout);
	} else if (text_equal(table, "findings")) {
		print_findings();
	} else {
		return 2;
	}
	return 0;
}
