// SPDX-License-Identifier: Apache-2.0
#include <malloc.h>
#include <signal.h>

#include "cli/commands.h"

int main(int argc, char **argv)
{
	struct options options;

	/* Left to itself glibc raises this, and keeps in its heap all that a large sample took. */
	mallopt(M_MMAP_THRESHOLD, 256 * 1024);
	options_parse(&options, argc, argv);
	/* A closed pipe and a file that is too large are then errors of the write. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);

	const int status = options.subcommand->run(&options);

	options_free(&options);
	return status;
}
