// SPDX-License-Identifier: Apache-2.0
/* mpi_allreduce BYTES [RHYTHM]: sums that many bytes over all ranks, for ever. */

#include <openmpi/mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/pace.h"
#include "support/rail_link.h"

int main(int argc, char **argv)
{
	const size_t largest = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
	int *numbers = calloc(1, largest + 1);
	int rank = 0;

	require(largest && numbers, "usage: mpi_allreduce BYTES [RHYTHM]");
	pace_choose(argc > 2 ? argv[2] : "steady");
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (long step = 0;; step++) {
		MPI_Allreduce(MPI_IN_PLACE, numbers,
		              (int)(pace_step(rank, step, largest) / sizeof(int)), MPI_INT, MPI_SUM,
		              MPI_COMM_WORLD);
		if (!step)
			puts("ready");
		fflush(stdout);
	}
}
