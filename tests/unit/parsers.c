// SPDX-License-Identifier: Apache-2.0
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/json_writer.h"
#include "base/text.h"
#include "base/values.h"
#include "collect/os/environment.h"
#include "collect/os/process_text.h"
#include "collect/os/sysfs_value.h"

#define CONTAINER "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static void rates_keep_their_fraction_and_width(void **state)
{
	struct link link = { 0 };

	(void)state;
	parse_rate("2.5 Gb/sec (1X SDR)", &link);
	assert_int_equal(link.bytes_per_second.value, 312500000);
	assert_string_equal(link.rate, "2.5 Gb/sec");
	parse_rate("800 Gb/sec (4X XDR)", &link);
	assert_int_equal(link.bytes_per_second.value, 100000000000);
	assert_int_equal(link.lanes.value, 4);
	assert_string_equal(link.speed, "XDR");
	parse_rate("0 GB/sec", &link);
	assert_false(link.bytes_per_second.known || link.lanes.known || link.rate[0]);
}

static void counters_tell_why_they_are_no_number(void **state)
{
	(void)state;
	assert_int_equal(parse_counter("18446744073709551615").value, UINT64_MAX);
	assert_int_equal(parse_counter("18446744073709551616").status, COUNTER_UNREADABLE);
	assert_int_equal(parse_counter("-1").status, COUNTER_UNREADABLE);
	assert_int_equal(parse_counter("N/A (no PMA)").status, COUNTER_NO_PMA);
}

static void the_roce_mtu_leaves_room_for_headers(void **state)
{
	(void)state;
	assert_int_equal(roce_mtu(1500).value, 1024);
	assert_int_equal(roce_mtu(4096).value, 2048);
	assert_int_equal(roce_mtu(4200).value, 4096);
	assert_false(roce_mtu(68).known);
}

static void a_name_cannot_shift_the_fields_of_stat(void **state)
{
	struct process_stat stat;

	(void)state;
	assert_true(parse_process_stat(
		"7 (a) Z 9\n(b) S 42 7 7 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 88123 5", &stat));
	assert_string_equal(stat.name, "a) Z 9\n(b");
	assert_int_equal(stat.state, 'S');
	assert_int_equal(stat.parent, 42);
	assert_int_equal(stat.start_ticks, 88123);
	assert_false(parse_process_stat("7 (a) S 42", &stat));
}

static struct identity in_cgroups(const char *text)
{
	struct identity identity = { 0 };

	parse_cgroups(text, &identity);
	return identity;
}

static void slurm_jobs_are_found_under_both_cgroup_versions(void **state)
{
	const struct identity v1 = in_cgroups("9:pids:/system.slice/slurmd.service\n"
	                                      "4:freezer:/slurm_gpu-07/uid_1000/job_81234/step_0\n"
	                                      "0::/system.slice/slurmd.service\n");
	const struct identity v2 =
		in_cgroups("0::/system.slice/slurmstepd.scope/job_7/step_0/user/task_3\n");
	const struct identity other = in_cgroups("0::/ci/job_12\n");

	(void)state;
	assert_string_equal(v1.job, "81234");
	assert_string_equal(v1.cgroup, "/slurm_gpu-07/uid_1000/job_81234/step_0");
	assert_string_equal(v2.job, "7");
	assert_string_equal(other.job, "");
}

static void pods_and_containers_are_found_under_both_cgroup_drivers(void **state)
{
	const struct identity systemd =
		in_cgroups("0::/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-"
	                   "pod1f2e3d4c_0000_4111_8222_0123456789ab.slice/cri-containerd-" CONTAINER
	                   ".scope\n");
	const struct identity plain = in_cgroups(
		"3:memory:/kubepods/pod1f2e3d4c-0000-4111-8222-0123456789ab/" CONTAINER "\n");
	const struct identity docker = in_cgroups("0::/system.slice/docker-" CONTAINER ".scope\n");

	(void)state;
	assert_string_equal(systemd.pod, "1f2e3d4c-0000-4111-8222-0123456789ab");
	assert_string_equal(plain.pod, systemd.pod);
	assert_string_equal(systemd.container, "0123456789ab");
	assert_string_equal(docker.container, "0123456789ab");
	assert_string_equal(docker.pod, "");
}

/* `variables` have spaces between them. */
static struct identity launched(const char *cgroups, const char *variables)
{
	struct identity identity = in_cgroups(cgroups);
	char text[256];

	TEXT_COPY(text, variables);
	for (char *rest = text; strsep(&rest, " ");)
		continue;
	environment_identify(&(struct environment){ text, strlen(variables) }, &identity);
	return identity;
}

static void a_sluid_names_the_job_until_its_number_is_known(void **state)
{
	static const char step[] =
		"0::/system.slice/slurmstepd.scope/sEKNKTV3WPV500/step_0/user/task_0\n";
	const struct identity task = launched(step, "HOME=/ SLURM_JOB_ID=81234");
	const struct identity daemon =
		launched("0::/system.slice/slurmstepd.scope/system\n", "SLURM_JOB_ID=81234");
	const char *wanted[] = { "sEKNKTV3WPV500" };
	const struct selection selection = { .jobs = { wanted, 1, 1 } };

	(void)state;
	assert_string_equal(in_cgroups(step).job, "sEKNKTV3WPV500");
	assert_string_equal(task.job, "81234");
	assert_string_equal(daemon.job, "");
	assert_true(selection_takes(&selection, &task));
	wanted[0] = "sEKNKTV";
	assert_false(selection_takes(&selection, &task));
}

static void the_innermost_launcher_gives_the_rank(void **state)
{
	(void)state;
	assert_int_equal(launched("0::/", "SLURM_PROCID=1 LOCAL_RANK=3 RANK=11").rank.value, 11);
	assert_int_equal(launched("0::/", "SLURM_PROCID=1").rank.value, 1);
	assert_false(launched("0::/", "RANK=secret PMIX_RANK=").rank.known);
}

/* docs/drivers.md says where each of these was read. */
static void every_scheduler_and_launcher_gives_job_and_rank(void **state)
{
	static const struct {
		const char *cgroups, *variables, *job, *asked_for, *another;
	} cases[] = {
		{ "4:cpuset:/pbs_jobs.service/jobid/4711.pbs01\n0::/system.slice/pbs.service",
		  "PMI_RANK=5 PMI_SIZE=8 MPI_LOCALRANKID=1 MPI_LOCALNRANKS=4", "4711", "4711.pbs01",
		  "471" },
		{ "0::/pbs_jobs.service/jobs/4711[3].pbs01", "PMIX_RANK=5", "4711[3]", "4711",
		  "4711[4]" },
		{ "0::/system.slice/pbs.service",
		  "PBS_JOBID=4711.pbs01.example OMPI_COMM_WORLD_RANK=5", "4711", "4711", "47110" },
		{ "7:memory:/lsf/cluster1/job.902.31337.1700000000",
		  "MV2_COMM_WORLD_RANK=5 MV2_COMM_WORLD_SIZE=8", "902", "902", "31337" },
		{ "0::/system.slice/lsfd.service", "LSB_JOBID=902 LSB_JOBINDEX=0 RANK=5", "902",
		  "902", "90" },
		{ "0::/system.slice/lsfd.service", "LSB_JOBID=902 LSB_JOBINDEX=2 RANK=5", "902[2]",
		  "902[2]", "902[1]" },
		{ "0::/ocs8012.slice/ocs8012-jobs.slice/ocs8012.66.scope",
		  "JOB_ID=66 SGE_TASK_ID=undefined SGE_JOB_SPOOL_DIR=/spool/66.1 PMI_RANK=5", "66",
		  "66", "6" },
		{ "0::/", "JOB_ID=66 SGE_TASK_ID=2 SGE_JOB_SPOOL_DIR=/spool/66.2 PMI_RANK=5",
		  "66.2", "66", "66.3" },
		{ "0::/system.slice/slurmstepd.scope/job_7/step_0", "PBS_JOBID=8 SLURM_PROCID=5",
		  "7", "7", "8" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct identity rank = launched(cases[i].cgroups, cases[i].variables);

		assert_string_equal(rank.job, cases[i].job);
		assert_int_equal(rank.rank.value, 5);
		assert_true(is_of_job(&rank, cases[i].asked_for));
		assert_false(is_of_job(&rank, cases[i].another));
	}
	assert_string_equal(launched("0::/ci", "JOB_ID=66 PBS_JOBID=secret").job, "");
}

static void a_pod_is_known_from_another_pod_and_by_its_name(void **state)
{
	struct identity pod = in_cgroups(
		"0::/../../../burstable/pod1f2e3d4c-0000-4111-8222-0123456789ab/" CONTAINER);

	(void)state;
	assert_false(parse_pod_folder("ml_other_9f2e3d4c-0000-4111-8222-0123456789ab", &pod));
	assert_false(parse_pod_folder("lost+found", &pod));
	assert_true(parse_pod_folder("ml_trainer-0_1f2e3d4c-0000-4111-8222-0123456789ab", &pod));
	assert_true(is_of_job(&pod, "ml/trainer-0"));
	assert_true(is_of_job(&pod, "trainer-0"));
	assert_false(is_of_job(&pod, "ml"));
}

static void durations_take_units_and_nothing_else(void **state)
{
	static const char *const refused[] = { "",     ".",   "-1",   "1e3",   "inf",
		                               "0x10", "1,5", "5 ms", "1.2.3", "99999999999999d" };
	uint64_t ns = 0;

	(void)state;
	assert_true(parse_duration("250ms", &ns) && ns == 250000000);
	assert_true(parse_duration(".1", &ns) && ns == 100000000);
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
		assert_false(parse_duration(refused[i], &ns));
}

static void outside_text_stays_text(void **state)
{
	static const char hostile[] = "a\033[2J\"\n\xff\xc2\x9b\xe2\x80\x8b\xc3\xa9";
	struct json_writer json = { 0 };
	char text[80];

	(void)state;
	assert_string_equal(text_printable(text, sizeof(text), hostile, false),
	                    "a\\x1b[2J\"\\x0a\\xff\\xc2\\x9b\\xe2\\x80\\x8b\xc3\xa9");
	assert_string_equal(text_printable(text, 5, hostile, false), "a");
	json_put_string(&json, NULL, hostile);
	TEXT_FORMAT(text, "%.*s", (int)json.length, json.text);
	assert_string_equal(text, "\"a\\u001b[2J\\\"\\u000a\\ufffd\\u009b\xe2\x80\x8b\xc3\xa9\"");
	json_writer_free(&json);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sluid_names_the_job_until_its_number_is_known),
		cmocka_unit_test(rates_keep_their_fraction_and_width),
		cmocka_unit_test(counters_tell_why_they_are_no_number),
		cmocka_unit_test(the_roce_mtu_leaves_room_for_headers),
		cmocka_unit_test(a_name_cannot_shift_the_fields_of_stat),
		cmocka_unit_test(slurm_jobs_are_found_under_both_cgroup_versions),
		cmocka_unit_test(pods_and_containers_are_found_under_both_cgroup_drivers),
		cmocka_unit_test(every_scheduler_and_launcher_gives_job_and_rank),
		cmocka_unit_test(a_pod_is_known_from_another_pod_and_by_its_name),
		cmocka_unit_test(the_innermost_launcher_gives_the_rank),
		cmocka_unit_test(durations_take_units_and_nothing_else),
		cmocka_unit_test(outside_text_stays_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
