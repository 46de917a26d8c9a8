// SPDX-License-Identifier: Apache-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <json-c/json.h>

#include "base/numbers.h"
#include "base/text.h"
#include "support/scene.h"
#include "view/perfetto/perfetto.h"

static struct {
	char *text;
	size_t length;
	FILE *out;
	struct perfetto *trace;
	struct json_object *parsed;
} fixture;

static int begin_trace(void **state)
{
	fixture.out = open_memstream(&fixture.text, &fixture.length);
	fixture.trace = perfetto_begin(fixture.out, false);
	return scene_setup(state);
}

static int free_trace(void **state)
{
	json_object_put(fixture.parsed);
	free(fixture.text);
	return scene_teardown(state);
}

static void end_trace(void)
{
	struct json_tokener *tokener = json_tokener_new();

	perfetto_end(fixture.trace);
	fclose(fixture.out);
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	fixture.parsed = json_tokener_parse_ex(tokener, fixture.text, (int)fixture.length);
	json_tokener_free(tokener);
	assert_non_null(fixture.parsed);
}

static const char *member(struct json_object *event, const char *pointer)
{
	struct json_object *value = NULL;

	json_pointer_get(event, pointer, &value);
	return value ? json_object_get_string(value) : "";
}

/* Each event of that name as PHASE@SECONDS=DETAIL; metadata has no time. */
static void assert_events(const char *name, const char *detail, const char *expected)
{
	struct json_object *events = json_object_object_get(fixture.parsed, "traceEvents");
	char found[512] = "";

	for (size_t i = 0; i < json_object_array_length(events); i++) {
		struct json_object *event = json_object_array_get_idx(events, i);
		const uint64_t ns =
			json_object_get_uint64(json_object_object_get(event, "ts")) * NS_PER_US;

		if (text_equal(member(event, "/name"), name))
			TEXT_APPEND(found, "%s%s@%g=%s", *found ? " " : "", member(event, "/ph"),
			            seconds_from_ns(excess_u64(ns, SCENE_WALL_NS)),
			            member(event, detail));
	}
	assert_string_equal(found, expected);
}

static void a_rate_starts_with_its_window_and_falls_when_its_consumer_goes(void **state)
{
	struct port *port = scene_port(*state, "mlx5_0", 1);
	struct consumer *process = scene_process(*state, "a\"\xff", 42);

	scene_tick(*state, 0);
	for (int window = 0; window < 5; window++) {
		if (window < 3)
			scene_estimated(process, port, TX, window < 2 ? 8192 : 40960);
		process->gone = window >= 2;
		perfetto_add_report(fixture.trace, scene_report(*state, 2));
	}
	end_trace();
	assert_events("mlx5_0/1 tx B/s", "/args/value", "C@0=4096 C@4=20480 C@6=0");
	assert_events("mlx5_0/1 tx B/s", "/pid", "C@0=42 C@4=42 C@6=42");
	assert_events("tx packets/s", "/args/value", "C@0=1 C@4=5 C@6=0 C@10=0");
	assert_events("process_name", "/args/name",
	              "M@0=node gpu-07 M@0=port mlx5_0/1 M@0=a\"\xef\xbf\xbd");
}

static void what_is_unknown_or_found_is_a_slice(void **state)
{
	struct port *port = scene_port(*state, "mlx5_0", 1);

	scene_tick(*state, 0);
	for (int window = 0; window < 4; window++) {
		port->traffic[RX].bytes.breaks += window == 1;

		struct report *report = scene_report(*state, 1);

		if (window >= 2)
			TEXT_COPY(
				finding_add(&report->findings, "rail-idle", SEVERITY_WARNING, port)
					->message,
				"idle");
		perfetto_add_report(fixture.trace, report);
	}
	end_trace();
	assert_events("rx unknown", "/id2/local", "b@1=0x1 e@2=0x1");
	assert_events("rail-idle", "/args/detail", "b@2=idle e@4=");
}

static void what_a_datagram_qp_receives_is_unknown(void **state)
{
	struct port *port = scene_port(*state, "mlx5_0", 1);

	scene_rail(scene_process(*state, "python3", 42), port)->receives_unmeasured = true;
	scene_tick(*state, 0);
	perfetto_add_report(fixture.trace, scene_report(*state, 1));
	end_trace();
	assert_events("mlx5_0/1 rx unknown", "/pid", "b@0=42 e@1=42");
	assert_events("mlx5_0/1 rx B/s", "/pid", "");
}

static void tracks_end_where_a_run_does(void **state)
{
	struct port *port = scene_port(*state, "mlx5_0", 1);

	for (int run = 0; run < 2; run++) {
		scene_tick(*state, run * 60);
		scene_wire(port, TX, 5000);
		perfetto_add_report(fixture.trace, scene_report(*state, 1));
	}
	end_trace();
	assert_events("tx B/s", "/args/value", "C@0=5000 C@1=0 C@61=5000 C@62=0");
}

static void ports_of_one_name_in_two_pods_stay_apart(void **state)
{
	TEXT_COPY(scene_port(*state, "mlx5_0", 1)->adapter.pod, "web");
	TEXT_COPY(scene_port(*state, "mlx5_0", 1)->adapter.pod, "db");
	scene_tick(*state, 0);
	perfetto_add_report(fixture.trace, scene_report(*state, 1));
	end_trace();
	assert_non_null(strstr(fixture.text, "\"port mlx5_0/1@web\""));
	assert_non_null(strstr(fixture.text, "\"port mlx5_0/1@db\""));
}

static void events_are_instants_unless_their_port_is_left_out(void **state)
{
	struct scene *scene = *state;
	const char *except = "mlx5_1";

	for (uint64_t i = 0; i < 2; i++) {
		struct event *event = vec_push(&scene->draft->events);

		*event = (struct event){ EVENT_QP_STATE, 1, .port = 1, .qpn = figure_of(17 + i),
			                 .wall_ns = SCENE_WALL_NS + 250 * NS_PER_MS };
		TEXT_FORMAT(event->device, "mlx5_%d", (int)i);
	}
	perfetto_add_events(fixture.trace, scene_tick(scene, 1),
	                    &(struct report_options){ .ports.except = { &except, 1, 1 } });
	end_trace();
	assert_events("qp-state", "/args/qpn", "i@0.25=17");
}

#define TRACE_TEST(name) cmocka_unit_test_setup_teardown(name, begin_trace, free_trace)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TRACE_TEST(a_rate_starts_with_its_window_and_falls_when_its_consumer_goes),
		TRACE_TEST(what_is_unknown_or_found_is_a_slice),
		TRACE_TEST(what_a_datagram_qp_receives_is_unknown),
		TRACE_TEST(tracks_end_where_a_run_does),
		TRACE_TEST(ports_of_one_name_in_two_pods_stay_apart),
		TRACE_TEST(events_are_instants_unless_their_port_is_left_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
