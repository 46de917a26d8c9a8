// SPDX-License-Identifier: Apache-2.0
#include "base/text.h"
#include "model/format.h"
#include "view/job_view.h"
#include "view/json/parts.h"

static void put_time(struct json_writer *json, const char *key, uint64_t wall_ns)
{
	json_put_text(json, key, wall_ns ? format_timestamp(wall_ns).text : NULL);
}

static void put_way(struct json_writer *json, enum direction way, const char *name,
                    struct figure figure)
{
	json_put_figure(json, label_of("%s_%s", direction_name(way), name).text, figure);
}

static void put_payload(struct json_writer *json, const struct rail *rails, size_t count)
{
	for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
		const struct payload payload = payload_of(rails, count, way);

		put_way(json, way, "bytes", payload.bytes);
		put_way(json, way, "estimated_bytes",
		        (struct figure){ payload.flow.estimated_bytes, payload.bytes.known });
		put_way(json, way, "bytes_min", payload.least);
		put_way(json, way, "bytes_max", payload.most);
	}
}

static void put_peaks(struct json_writer *json, const struct figure peak[DIRECTION_COUNT])
{
	for (enum direction way = 0; way < DIRECTION_COUNT; way++)
		put_way(json, way, "peak_bytes_per_second", peak[way]);
}

static void put_rails(struct json_writer *json, const struct job_summary *job,
                      const struct consumer *owner)
{
	put_payload(json, owner->rails.items, owner->rails.count);
	json_begin_array(json, "rails");
	vec_each(rail, &owner->rails) {
		const struct job_port *port = &job->ports.items[rail->port_serial];

		json_begin_object(json, NULL);
		json_put_string(json, "device", rail->device);
		json_put_u64(json, "port", rail->port);
		put_payload(json, rail, 1);
		json_put_text(json, "basis", rail_basis(rail));
		if (owner == &job->whole) {
			put_peaks(json, port->peak);
			json_put_figure(json, "errors", port->errors);
			json_put_figure(json, "retransmits", port->retransmits);
		}
		json_end_object(json);
	}
	json_end_array(json);
}

void job_print_json(const struct job_summary *job, FILE *out)
{
	struct json_writer json = { 0 };

	json_begin_object(&json, NULL);
	json_put_origin(&json, job->hostname, job->until_ns);
	json_put_string(&json, "job", job_name_of(&job->first));
	json_put_text(&json, "user", job->first.user);
	json_put_figure(&json, "uid", job->first.uid);
	put_time(&json, "start", job->start_ns);
	put_time(&json, "end", job->end_ns);
	put_time(&json, "counted_since", job->since_ns);
	put_peaks(&json, job->peak);
	put_rails(&json, job, &job->whole);
	json_begin_array(&json, "ranks");
	vec_each(process, &job->processes) {
		json_begin_object(&json, NULL);
		json_put_figure(&json, "rank", process->identity.rank);
		json_put_nonzero(&json, "pid", process->identity.process.pid);
		json_put_text(&json, "name", process->identity.name);
		put_rails(&json, job, process);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_put_findings(&json, &job->findings);
	json_end_object(&json);
	json_print_line(&json, out);
}
