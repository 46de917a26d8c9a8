// SPDX-License-Identifier: Apache-2.0
#include "model/site.h"

void site_free(struct site *site)
{
	vec_free(&site->ports);
	vec_free(&site->waiting);
	consumer_list_free(&site->processes);
}
