// SPDX-License-Identifier: Apache-2.0
#include "host_scene.h"

#include "base/text.h"

struct host_facts *scene_host(struct scene *scene)
{
	if (!scene->draft->host)
		scene->draft->host = host_facts_new();
	return scene->draft->host;
}

struct host_facts *scene_host_anew(struct scene *scene)
{
	struct host_facts *copy = host_facts_copy(scene_host(scene));

	host_facts_release(scene->draft->host);
	scene->draft->host = copy;
	return copy;
}

struct host_port *scene_host_port(struct scene *scene, const struct port *port)
{
	struct host_facts *facts = scene_host(scene);

	vec_each(entry, &facts->ports) {
		if (entry->serial == port->serial)
			return entry;
	}

	struct host_port *added = vec_push(&facts->ports);

	added->serial = port->serial;
	return added;
}

const char *host_verdict(struct scene *scene, double seconds)
{
	static char text[8192];

	if (!scene->taken.count)
		scene_tick(scene, 0);

	struct report report = *scene_report(scene, seconds);

	report.findings = (finding_list){ 0 };
	host_findings(&report, &scene->options.findings);
	text[0] = '\0';
	vec_each(finding, &report.findings)
		TEXT_APPEND(text, "%s %s %s: %s. %s\n", severity_name(finding->severity),
		            finding->id, finding->device, finding->message, finding->hint);
	vec_free(&report.findings);
	vec_free(&report.unchecked);
	return text;
}

const char *verdict_lacks(const char *verdict, const char *const *texts)
{
	const char *line_end = strchr(verdict, '\n');

	if (!line_end)
		return "no finding";
	if (line_end[1] || !text_starts_with(verdict, texts[0]))
		return verdict;
	for (; *texts; texts++) {
		if (!strstr(verdict, *texts))
			return verdict;
	}
	return "";
}
