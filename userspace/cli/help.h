// SPDX-License-Identifier: Apache-2.0
#pragma once

/* Which options a command takes, and its own page of --help. */

#include <argp.h>

#include "cli/commands.h"

/* The TAKES_ bits of which a command needs one for that option; 0 when every command takes it. */
unsigned int option_need(const char *name);
/* The parser's options and its children's, less those that the command does not take. */
void print_command_help(const struct command *command, const struct argp *parser);
