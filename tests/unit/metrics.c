// SPDX-License-Identifier: Apache-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/text.h"
#include "support/scene.h"
#include "view/prometheus/prometheus.h"

#define PORT         "device=\"mlx5_0\",port=\"1\""
#define SENT(labels) "ibtrace_consumer_bytes_total{" PORT "," labels ",direction=\"tx\"}"
#define PYTHON       "kind=\"process\",command=\"python3\""

static struct scene *scene;
static struct port *port;
static struct metrics metrics;
static char *text;

static int set_up(void **state)
{
	(void)state;
	scene = scene_new();
	port = scene_port(scene, "mlx5_0", 1);
	metrics = (struct metrics){ .max_label_sets = 2 };
	scene_tick(scene, 0);
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	metrics_free(&metrics);
	scene_free(scene);
	free(text);
	text = NULL;
	return 0;
}

static void add(const struct report *report)
{
	size_t length = 0;

	metrics_add(&metrics, report);
	free(text);

	FILE *out = open_memstream(&text, &length);

	prometheus_print(&metrics, out);
	fclose(out);
}

static void step(double seconds)
{
	add(scene_report(scene, seconds));
}

/* "absent" when there is no such series, and a failure when there are two. */
static const char *value_of(const char *series)
{
	static char value[32];
	char start[512];

	TEXT_FORMAT(start, "\n%s ", series);

	const char *found = strstr(text, start);

	if (!found)
		return "absent";
	found += strlen(start);
	assert_null(strstr(found, start));
	text_copy(value, strcspn(found, "\n") + 1, found);
	return value;
}

#define assert_series(series, expected) assert_string_equal(value_of(series), expected)

static struct consumer *sender(const char *name, uint32_t pid, uint64_t bytes)
{
	struct consumer *process = scene_process(scene, name, pid);

	scene_estimated(process, port, TX, bytes);
	return process;
}

static void a_job_keeps_the_bytes_of_ranks_that_exit(void **state)
{
	struct consumer *first = sender("python3", 10, 1000);
	struct consumer *second = sender("python3", 11, 200);
	const char *series = SENT("kind=\"process\",job_id=\"81234\",command=\"python3\"");
	const char *qps = "ibtrace_consumer_queue_pairs{" PORT
			  ",kind=\"process\",job_id=\"81234\",command=\"python3\"}";

	(void)state;
	TEXT_COPY(first->identity.job, "81234");
	TEXT_COPY(second->identity.job, "81234");
	step(1);
	assert_series(series, "1200");
	assert_series(qps, "2");
	scene_estimated(first, port, TX, 30);
	first->gone = true;
	step(1);
	scene_estimated(second, port, TX, 4);
	step(1);
	assert_series(series, "1234");
	assert_series(qps, "1");
	assert_null(strstr(text, "pid="));
}

static void pids_label_on_request(void **state)
{
	(void)state;
	metrics.pid_labels = true;
	sender("python3", 10, 1000);
	sender("python3", 11, 200);
	step(1);
	assert_series(SENT(PYTHON ",pid=\"10\""), "1000");
	assert_series(SENT(PYTHON ",pid=\"11\""), "200");
}

static void the_overflow_takes_the_rest_until_a_series_expires(void **state)
{
	struct consumer *early = sender("python3", 10, 5000);
	struct consumer *late = sender("late", 13, 20);

	(void)state;
	sender("second", 11, 4000);
	sender("third", 12, 300);
	step(1);
	assert_series(SENT(PYTHON), "5000");
	assert_series(SENT("kind=\"overflow\""), "320");
	assert_series("ibtrace_label_sets", "2");
	early->gone = true;
	step(1);
	step(14 * 60);
	step(2 * 60);
	assert_series(SENT(PYTHON), "5000");
	scene_estimated(late, port, TX, 7);
	step(1);
	assert_series(SENT(PYTHON), "absent");
	assert_series(SENT("kind=\"process\",command=\"late\""), "7");
	assert_series(SENT("kind=\"overflow\""), "320");
	assert_series("ibtrace_label_sets", "2");
}

static void names_that_print_alike_share_an_escaped_series(void **state)
{
	(void)state;
	sender("a\"b\n\\\xff\033", 10, 1000);
	sender("a\"b\n\\\xfe\033", 11, 200);
	step(1);
	assert_series(SENT("kind=\"process\",command=\"a\\\"b\\n\\\\\xef\xbf\xbd\xef\xbf\xbd\""),
	              "1200");
}

static void a_port_counts_on_across_a_failed_read_and_a_new_device(void **state)
{
	const char *series = "ibtrace_port_bytes_total{" PORT ",direction=\"tx\"}";

	(void)state;
	scene_wire(port, TX, 1000);
	step(1);
	port->traffic[TX].bytes.status = COUNTER_UNREADABLE;
	step(1);
	assert_series(series, "absent");
	port->traffic[TX].bytes.status = COUNTER_OK;
	scene_wire(port, TX, 200);
	step(1);
	assert_series(series, "1200");
	scene_remove_port(port);
	step(1);
	assert_series(series, "absent");
	port = scene_port(scene, "mlx5_0", 1);
	scene_wire(port, TX, 34);
	step(1);
	assert_series(series, "1234");
}

static void devices_of_one_name_are_told_apart_by_their_pods(void **state)
{
	struct port *other = scene_port(scene, "mlx5_0", 1);

	(void)state;
	TEXT_COPY(other->adapter.pod, "trainer");
	scene_wire(port, TX, 1000);
	scene_wire(other, TX, 200);
	step(1);
	assert_series("ibtrace_port_bytes_total{" PORT ",direction=\"tx\"}", "1000");
	assert_series("ibtrace_port_bytes_total{" PORT ",device_pod=\"trainer\",direction=\"tx\"}",
	              "200");
}

static void the_remainder_is_a_signed_gauge(void **state)
{
	(void)state;
	scene_wire(port, TX, 1000);
	port->traffic[TX].books = (struct books){ .exact_bytes = 1200, .header_bytes = 58 };
	step(1);
	assert_series("ibtrace_ledger_unattributed_bytes{" PORT ",direction=\"tx\"}", "-258");
	assert_series("ibtrace_ledger_bytes_total{" PORT ",direction=\"tx\",part=\"exact\"}",
	              "1200");
	assert_non_null(strstr(text, "# TYPE ibtrace_ledger_unattributed_bytes gauge\n"));
}

static void what_is_unknown_has_no_sample(void **state)
{
	(void)state;
	scene_rail(scene_process(scene, "python3", 10), port)->unmeasured = true;
	scene->draft->lost[LOSS_RECURSION_MISSES] = FIGURE_UNKNOWN;
	scene->draft->lost[LOSS_MAP_FULL] = figure_of(3);
	step(1);
	step(1);
	assert_series("ibtrace_consumer_queue_pairs{" PORT "," PYTHON "}", "1");
	assert_series(SENT(PYTHON), "absent");
	assert_null(strstr(text, "ibtrace_consumer_requests_total"));
	assert_series("ibtrace_lost_total{cause=\"recursion_misses\"}", "absent");
	assert_series("ibtrace_lost_total{cause=\"map_full\"}", "3");
}

static void what_a_datagram_qp_receives_has_no_sample(void **state)
{
	(void)state;
	scene_rail(scene_process(scene, "python3", 10), port)->receives_unmeasured = true;
	step(1);
	step(1);
	assert_series(SENT(PYTHON), "0");
	assert_series("ibtrace_consumer_bytes_total{" PORT "," PYTHON ",direction=\"rx\"}",
	              "absent");
}

#define LATENCY(suffix, more)                                                                      \
	"ibtrace_consumer_latency_seconds_" suffix "{" PORT                                        \
	",kind=\"kernel\",command=\"nvme_rdma\",operation=\"send\"" more "}"

static void latencies_fall_in_cumulative_buckets_of_seconds(void **state)
{
	struct rail *rail = scene_rail(scene_kernel(scene, "nvme_rdma"), port);
	histogram *latency_ns = &rail->ops[OP_SEND].latency_ns;

	(void)state;
	histogram_record(latency_ns, 900);
	histogram_record(latency_ns, 2047);
	step(1);
	histogram_record(latency_ns, 2049);
	histogram_record(latency_ns, 60 * NS_PER_SECOND);
	step(1);
	assert_series(LATENCY("bucket", ",le=\"0.000001024\""), "1");
	assert_series(LATENCY("bucket", ",le=\"0.000002048\""), "2");
	assert_series(LATENCY("bucket", ",le=\"17.179869184\""), "3");
	assert_series(LATENCY("bucket", ",le=\"+Inf\""), "4");
	assert_series(LATENCY("count", ""), "4");
	assert_series(LATENCY("sum", ""), "60.000004996");
}

static void a_finding_is_one_series_and_outlasts_a_scrape_interval(void **state)
{
	const char *series = "ibtrace_finding{" PORT ",id=\"qp-error\",severity=\"warning\"}";
	struct report *report = scene_report(scene, 1);

	(void)state;
	finding_add(&report->findings, "qp-error", SEVERITY_WARNING, port)->pid = 10;
	finding_add(&report->findings, "qp-error", SEVERITY_WARNING, port)->pid = 11;
	add(report);
	step(59);
	step(2);
	assert_series(series, "1");
	step(1);
	assert_series(series, "absent");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_job_keeps_the_bytes_of_ranks_that_exit),
		TEST(pids_label_on_request),
		TEST(the_overflow_takes_the_rest_until_a_series_expires),
		TEST(names_that_print_alike_share_an_escaped_series),
		TEST(a_port_counts_on_across_a_failed_read_and_a_new_device),
		TEST(devices_of_one_name_are_told_apart_by_their_pods),
		TEST(the_remainder_is_a_signed_gauge),
		TEST(what_is_unknown_has_no_sample),
		TEST(what_a_datagram_qp_receives_has_no_sample),
		TEST(latencies_fall_in_cumulative_buckets_of_seconds),
		TEST(a_finding_is_one_series_and_outlasts_a_scrape_interval),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
