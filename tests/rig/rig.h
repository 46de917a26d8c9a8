// SPDX-License-Identifier: GPL-2.0-only
/*
 * A kernel consumer of the ordinary verbs, for what NVMe-oF and NFS cannot be made to post: long
 * chains, refused requests, repeating ids, posts from interrupts.
 */
#ifndef RIG_H
#define RIG_H

#include <linux/sizes.h>
#include <rdma/ib_verbs.h>

#define RIG_PORT        1
#define RIG_MAX_SGES    30
#define RIG_MAX_DEPTH   8192
#define RIG_BUFFER_SIZE SZ_256K
/* In a work request's id. The opcode of a failed completion does not say. */
#define RIG_RECEIVE_ID BIT_ULL(63)

/* arguments.c: the KEY=VALUE words of a command */

#define RIG_MAX_ARGUMENTS 24

struct rig_arguments {
	unsigned int count;
	struct {
		const char *key;
		const char *value;
		bool used;
	} items[RIG_MAX_ARGUMENTS];
	bool invalid;
};

struct rig_word {
	const char *name; /* NULL ends a list */
	u32 value;
};

int rig_arguments_parse(struct rig_arguments *arguments, char *text);
const char *rig_text(struct rig_arguments *arguments, const char *key, const char *fallback);
u64 rig_number(struct rig_arguments *arguments, const char *key, u64 fallback);
u32 rig_choice(struct rig_arguments *arguments, const char *key, const struct rig_word *words,
               u32 fallback);
/* Fails if a value was bad, or a key was never asked for. */
int rig_arguments_check(const struct rig_arguments *arguments);

#define rig_refuse(format, ...) (pr_info("rig: " format "\n", ##__VA_ARGS__), -EINVAL)

/* control.c */

struct ib_device *rig_device(const char *name);

/* consumer.c */

struct rig_end {
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_srq *srq;
	struct ib_qp *qp;
	struct ib_mr *mr; /* what registrations register */
	struct scatterlist buffer;
	u32 depth;
	u64 next_id;

	u32 posted, completed; /* send requests */
	/* A FIFO: what `completed` becomes at each completion that is due. */
	u32 marks[RIG_MAX_DEPTH];
	u32 marks_added, marks_used;
	struct ib_wc completions[16];
};

/* A connection. Tracers see its near end under its name, and the far one as "peer". */
struct rig_consumer {
	struct list_head link;
	char name[32];
	bool signals_all;
	struct rig_end near, far;
};

struct rig_consumer *rig_consumer_find(const char *name);
int rig_consumer_add(const char *name, struct rig_arguments *arguments);
void rig_consumer_remove(struct rig_consumer *consumer);
void rig_consumers_remove(void);
void rig_poll(struct rig_end *end);
/* Polls until at most that many sends are outstanding, or no completion is due. */
int rig_wait(struct rig_end *end, u32 outstanding);

/* traffic.c */

int rig_post(struct rig_consumer *consumer, struct rig_arguments *arguments);
int rig_receive(struct rig_consumer *consumer, struct rig_arguments *arguments);

#endif
