// SPDX-License-Identifier: Apache-2.0
#include "collect/os/environment.h"

#include <inttypes.h>

#include "base/text.h"
#include "collect/os/process_text.h"

/* Innermost first: torchrun or mpirun inside one srun task share its PROCID. */
static const struct launcher {
	const char *rank, *world_size, *local_rank, *local_size;
} launchers[] = {
	{ "RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE" },
	{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
	  "OMPI_COMM_WORLD_LOCAL_SIZE" },
	{ "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK",
	  "MV2_COMM_WORLD_LOCAL_SIZE" },
	/* Hydra, which MPICH and Intel MPI start with. */
	{ "PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS" },
	{ "PMIX_RANK", NULL, NULL, NULL },
	{ "SLURM_PROCID", "SLURM_NTASKS", NULL, NULL },
};

const char *environment_next(const struct environment *environment, const char *entry)
{
	const size_t at = entry ? (size_t)(entry - environment->text) + strlen(entry) + 1 : 0;

	return at < environment->length ? environment->text + at : NULL;
}

const char *environment_get(const struct environment *environment, const char *name)
{
	for (const char *entry = NULL; name && (entry = environment_next(environment, entry));) {
		if (text_starts_with(entry, name) && entry[strlen(name)] == '=')
			return entry + strlen(name) + 1;
	}
	return NULL;
}

static struct figure number_in(const struct environment *environment, const char *name)
{
	const char *text = environment_get(environment, name);
	uint64_t value;

	return text && text_to_u64(text, &value) && value <= UINT32_MAX ? figure_of(value)
	                                                                : FIGURE_UNKNOWN;
}

/* These three put jobs in cgroups only where a site asks for it. An array's task is a job apart. */
static void find_job(const struct environment *environment, struct identity *identity)
{
	const struct figure slurm = number_in(environment, "SLURM_JOB_ID");
	const struct figure lsf = number_in(environment, "LSB_JOBID");
	const struct figure grid = number_in(environment, "JOB_ID");
	const uint64_t lsf_task = number_in(environment, "LSB_JOBINDEX").value;
	const uint64_t grid_task = number_in(environment, "SGE_TASK_ID").value;
	const char *pbs = environment_get(environment, "PBS_JOBID");

	/* Users know a job by its number, not by the SLUID in its cgroup. */
	if (identity->job[0] == 's' && slurm.known)
		TEXT_FORMAT(identity->job, "%" PRIu64, slurm.value);
	if (identity->job[0])
		return;
	if (pbs) {
		parse_job_id(pbs, identity);
	} else if (lsf.known) {
		TEXT_FORMAT(identity->job, "%" PRIu64, lsf.value);
		if (lsf_task)
			TEXT_APPEND(identity->job, "[%" PRIu64 "]", lsf_task);
	} else if (grid.known && environment_get(environment, "SGE_JOB_SPOOL_DIR")) {
		TEXT_FORMAT(identity->job, "%" PRIu64, grid.value);
		if (grid_task)
			TEXT_APPEND(identity->job, ".%" PRIu64, grid_task);
	}
}

void environment_identify(const struct environment *environment, struct identity *identity)
{
	find_job(environment, identity);
	for (size_t i = 0; i < ARRAY_SIZE(launchers) && !identity->rank.known; i++) {
		const struct figure local = number_in(environment, launchers[i].local_rank);

		identity->rank = number_in(environment, launchers[i].rank);
		if (!identity->rank.known)
			continue;
		identity->world_size =
			(uint32_t)number_in(environment, launchers[i].world_size).value;
		if (!local.known || local.value > identity->rank.value)
			return;
		identity->first_rank = (uint32_t)(identity->rank.value - local.value);
		identity->rank_count =
			(uint32_t)number_in(environment, launchers[i].local_size).value;
	}
}

/* The innermost launcher decides: a job of many nodes may run a step on one. */
bool environment_is_of_multi_node_rank(const struct environment *environment)
{
	static const char *const node_counts[] = { "SLURM_STEP_NUM_NODES", "SLURM_NNODES",
		                                   "SLURM_JOB_NUM_NODES" };
	bool has_other_ranks = false;

	for (size_t i = 0; i < ARRAY_SIZE(launchers) && launchers[i].local_size; i++) {
		const uint64_t total = number_in(environment, launchers[i].world_size).value;
		const uint64_t here = number_in(environment, launchers[i].local_size).value;

		if (total && here)
			return total > here;
		has_other_ranks |= total > 1;
	}
	for (size_t i = 0; i < ARRAY_SIZE(node_counts); i++) {
		if (number_in(environment, node_counts[i]).value)
			return number_in(environment, node_counts[i]).value > 1;
	}
	/* Where they are does not show; its traffic to other addresses will tell. */
	return has_other_ranks;
}
