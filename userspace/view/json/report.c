// SPDX-License-Identifier: Apache-2.0
#include "view/json/report.h"

#include "view/json/host.h"

void json_report_print(const struct report *report, FILE *out)
{
	struct json_writer json = { 0 };

	json_begin_object(&json, NULL);
	json_put_origin(&json, report->later->hostname, report->later->wall_ns);
	json_put_double(&json, "seconds", report->seconds);
	json_put_evidence(&json, "evidence", report->later);
	json_put_adapters(&json, report);
	json_put_consumers(&json, report);
	host_json_report(&json, report);
	json_put_findings(&json, &report->findings);
	json_begin_object(&json, "lost");
	for (enum loss_cause cause = 0; cause < LOSS_COUNT; cause++)
		json_put_figure(&json, loss_name(cause), report->lost[cause]);
	json_end_object(&json);
	json_end_object(&json);
	json_print_line(&json, out);
}
