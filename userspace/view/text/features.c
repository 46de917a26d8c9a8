// SPDX-License-Identifier: Apache-2.0
#include "view/text/features.h"

#include "view/json/parts.h"

enum {
	TEXT_COLUMN = 19
};

static void add_explanation(struct page *page, enum tone tone, const char *text)
{
	if (!*text)
		return;
	page_add(page, tone, "%*s%s", TEXT_COLUMN, "", text);
	page_wrap(page, TEXT_COLUMN);
}

void features_render(const struct snapshot *snapshot, struct page *page)
{
	static const enum tone tones[] = { TONE_BAD, TONE_WARNING, TONE_GOOD };

	for (enum evidence_kind kind = 0; kind < EVIDENCE_COUNT; kind++) {
		const struct evidence *evidence = &snapshot->evidence[kind];
		struct line *line = page_add(page, TONE_STRONG, "%-10s", evidence_kind_name(kind));

		line_add(line, tones[evidence->state], "%-9s",
		         evidence_state_name(evidence->state));
		line_add(line, TONE_DIM, "%s: %s", evidence_kinds[kind].title,
		         evidence_kinds[kind].gives);
		page_wrap(page, TEXT_COLUMN);
		add_explanation(page, TONE_PLAIN, evidence->detail);
		add_explanation(page, TONE_PLAIN, evidence->reason);
	}
}

void features_json_print(const struct snapshot *snapshot, FILE *out)
{
	struct json_writer json = { 0 };

	json_put_evidence(&json, NULL, snapshot);
	json_print_line(&json, out);
}
