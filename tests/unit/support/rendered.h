// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Looks at what a view has drawn. Texts that these give hold until the next call of the same one.
 */

#include "view/text/page.h"

/* The page as plain text with each run of spaces made one; it frees the page. */
const char *rendered(struct page *page);
/* The first line of the text rendered last that contains `part`; the test fails without one. */
const char *rendered_line(const char *part);
bool rendered_has(const char *part);
