// SPDX-License-Identifier: GPL-2.0-only
/* Work requests of every shape that a test can ask for, posted through the inline verbs. */
#include "rig.h"

#define INTERRUPT_PERIOD_NS   500000
#define INTERRUPT_WRITE_BYTES 64
#define TOO_MANY_SGES         64
#define UNKNOWN_KEY           0x1200

static const struct rig_word send_opcodes[] = {
	{ "write", IB_WR_RDMA_WRITE },
	{ "write_imm", IB_WR_RDMA_WRITE_WITH_IMM },
	{ "send", IB_WR_SEND },
	{ "send_imm", IB_WR_SEND_WITH_IMM },
	{ "send_inv", IB_WR_SEND_WITH_INV },
	{ "read", IB_WR_RDMA_READ },
	{ "reg_mr", IB_WR_REG_MR },
	{ "local_inv", IB_WR_LOCAL_INV },
	{},
};

struct request {
	union {
		struct ib_send_wr send;
		struct ib_rdma_wr rdma;
		struct ib_reg_wr registration;
		struct ib_recv_wr receive;
	};
	struct ib_sge sges[TOO_MANY_SGES];
};

/* Requests of one kind, posted at one end in chains. */
struct run {
	struct rig_end *end, *other;
	enum ib_wr_opcode opcode;
	u64 count;
	u64 size;
	u64 step; /* added to the size for each place down a chain */
	u64 sges;
	u64 chain;
	u64 bad;  /* if not 0, the request at this place of each chain is one the driver refuses */
	u64 ids;  /* if not 0, ids repeat after this many */
	u64 fail; /* if not 0, the request with this number names a key that the peer lacks */
	u64 signal; /* one request in this many is signalled, and so is the last; with 0, none is */
	bool signals_all;
	u64 done;
	struct request *requests;
};

struct interrupter {
	struct hrtimer timer;
	struct run run;
	struct request request;
};

static int run_start(struct run *run, struct rig_arguments *arguments)
{
	run->count = rig_number(arguments, "count", 1);
	run->size = rig_number(arguments, "size", 4096);
	run->step = rig_number(arguments, "step", 0);
	run->sges = rig_number(arguments, "sges", 1);
	run->chain = rig_number(arguments, "chain", 1);
	run->bad = rig_number(arguments, "bad", 0);
	run->ids = rig_number(arguments, "ids", 0);
	if (rig_arguments_check(arguments))
		return -EINVAL;
	if (!run->chain || run->chain > run->end->depth || !run->sges || run->sges > RIG_MAX_SGES ||
	    run->size + run->chain * run->step > RIG_BUFFER_SIZE)
		return rig_refuse("chain, sges or size is out of this QP's range");
	run->requests = kvcalloc(run->chain, sizeof(*run->requests), GFP_KERNEL);
	return run->requests ? 0 : -ENOMEM;
}

/* The other end's part in a run: plain requests, one at a time. */
static struct run counterpart(const struct run *run, struct request *request)
{
	return (struct run){ .end = run->other,
		             .other = run->end,
		             .opcode = IB_WR_SEND,
		             .sges = 1,
		             .chain = 1,
		             .signal = 1,
		             .requests = request };
}

static u32 accepted_of(const struct run *run, u32 length)
{
	return run->bad ? min_t(u32, length, run->bad - 1) : length;
}

static u64 take_id(const struct run *run)
{
	const u64 id = run->end->next_id++;

	return run->ids ? id % run->ids : id;
}

/* Spreads the bytes over the scatter list of the request at `place`, and returns its length. */
static int fill_sges(const struct run *run, u32 place, u32 bytes)
{
	for (u32 i = 0; i < run->sges; i++)
		run->requests[place].sges[i] = (struct ib_sge){
			.addr = sg_dma_address(&run->end->buffer),
			.length = bytes / run->sges + (i < bytes % run->sges),
			.lkey = run->end->pd->local_dma_lkey,
		};
	return place + 1 == run->bad ? TOO_MANY_SGES : (int)run->sges;
}

static int check_post(const struct run *run, u32 length, int error)
{
	const int expected = accepted_of(run, length) < length ? -EINVAL : 0;

	return error == expected ? 0
	                         : rig_refuse("the driver's post gave %d, not %d", error, expected);
}

/* Registrations get a scatter list too: the driver ignores it, and so must a tracer. */
static void fill_send(const struct run *run, u32 place)
{
	struct request *request = &run->requests[place];
	const u64 number = run->done + place + 1;
	const bool signalled = run->signal && (number % run->signal == 0 || number == run->count);

	request->send = (struct ib_send_wr){
		.next = &request[1].send,
		.wr_id = take_id(run),
		.sg_list = request->sges,
		.num_sge = fill_sges(run, place, run->size + place * run->step),
		.opcode = run->opcode,
		.send_flags = signalled ? IB_SEND_SIGNALED : 0,
		.ex.invalidate_rkey =
			run->opcode == IB_WR_LOCAL_INV ? run->end->mr->rkey : run->other->mr->rkey,
	};
	if (run->opcode == IB_WR_REG_MR) {
		request->registration.mr = run->end->mr;
		request->registration.key = run->end->mr->rkey;
	} else {
		request->rdma.remote_addr = sg_dma_address(&run->other->buffer);
		request->rdma.rkey =
			number == run->fail ? UNKNOWN_KEY : run->other->pd->unsafe_global_rkey;
	}
}

static int post_sends(struct run *run, u32 length)
{
	struct rig_end *end = run->end;
	const struct ib_send_wr *refused;

	for (u32 i = 0; i < length; i++)
		fill_send(run, i);
	run->requests[length - 1].send.next = NULL;
	for (u32 i = 0; i < accepted_of(run, length); i++) {
		end->posted++;
		if (run->signals_all || run->requests[i].send.send_flags & IB_SEND_SIGNALED)
			end->marks[end->marks_added++ % RIG_MAX_DEPTH] = end->posted;
	}
	run->done += length;
	return check_post(run, length, ib_post_send(end->qp, &run->requests[0].send, &refused));
}

static int post_receives(struct run *run, u32 length)
{
	const struct ib_recv_wr *first = &run->requests[0].receive, *refused;
	const struct rig_end *end = run->end;

	for (u32 i = 0; i < length; i++) {
		run->requests[i].receive = (struct ib_recv_wr){
			.next = i + 1 < length ? &run->requests[i + 1].receive : NULL,
			.wr_id = take_id(run) | RIG_RECEIVE_ID,
			.sg_list = run->requests[i].sges,
			.num_sge = fill_sges(run, i, RIG_BUFFER_SIZE),
		};
	}
	run->done += length;
	return check_post(run, length,
	                  end->srq ? ib_post_srq_recv(end->srq, first, &refused)
	                           : ib_post_recv(end->qp, first, &refused));
}

static enum hrtimer_restart post_from_interrupt(struct hrtimer *timer)
{
	struct run *run = &container_of(timer, struct interrupter, timer)->run;

	if (run->end->posted - READ_ONCE(run->end->completed) < run->end->depth)
		WARN_ON_ONCE(post_sends(run, 1));
	hrtimer_forward_now(timer, INTERRUPT_PERIOD_NS);
	return HRTIMER_RESTART;
}

/* Thread and timer stay on one CPU, so that interrupts land inside the thread's probes. */
static void interrupter_start(struct interrupter *interrupter, struct rig_consumer *consumer)
{
	interrupter->run = (struct run){
		.end = &consumer->near,
		.other = &consumer->far,
		.opcode = IB_WR_RDMA_WRITE,
		.size = INTERRUPT_WRITE_BYTES,
		.sges = 1,
		.signal = 1,
		.requests = &interrupter->request,
	};
	migrate_disable();
	hrtimer_init(&interrupter->timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	interrupter->timer.function = post_from_interrupt;
	hrtimer_start(&interrupter->timer, INTERRUPT_PERIOD_NS, HRTIMER_MODE_REL_PINNED_HARD);
}

static void interrupter_stop(struct interrupter *interrupter)
{
	hrtimer_cancel(&interrupter->timer);
	migrate_enable();
	rig_wait(interrupter->run.end, 0);
}

static bool needs_receive(enum ib_wr_opcode opcode)
{
	return opcode == IB_WR_SEND || opcode == IB_WR_SEND_WITH_IMM ||
	       opcode == IB_WR_SEND_WITH_INV || opcode == IB_WR_RDMA_WRITE_WITH_IMM;
}

static int post_all(struct run *run, u32 window, struct rig_end *also_polled)
{
	static struct request request;
	struct run receiver = counterpart(run, &request);
	int error = 0;

	while (!error && run->done < run->count) {
		const u32 length = min(run->chain, run->count - run->done);

		error = rig_wait(run->end, window - length);
		if (needs_receive(run->opcode)) {
			rig_poll(run->other);
			for (u32 i = 0; !error && i < accepted_of(run, length); i++)
				error = post_receives(&receiver, 1);
		}
		error = error ?: post_sends(run, length);
		if (also_polled)
			rig_poll(also_polled);
		cond_resched();
	}
	return error;
}

int rig_post(struct rig_consumer *consumer, struct rig_arguments *arguments)
{
	static struct interrupter interrupter;
	const bool from_peer = rig_number(arguments, "from_peer", 0);
	const bool wait = rig_number(arguments, "wait", 1);
	const u64 window = rig_number(arguments, "window", consumer->near.depth);
	const char *irq_name = rig_text(arguments, "irq", NULL);
	struct rig_consumer *irq = irq_name ? rig_consumer_find(irq_name) : NULL;
	struct run run = {
		.end = from_peer ? &consumer->far : &consumer->near,
		.other = from_peer ? &consumer->near : &consumer->far,
		.opcode = rig_choice(arguments, "op", send_opcodes, IB_WR_SEND),
		.signal = rig_number(arguments, "signal", 1),
		.fail = rig_number(arguments, "fail", 0),
		.signals_all = consumer->signals_all,
	};
	int error = run_start(&run, arguments);

	if (!error && (window < run.chain || window > run.end->depth))
		error = rig_refuse("window lies between chain and the QP's depth");
	if (!error && irq_name && (!irq || irq == consumer))
		error = rig_refuse("irq=%s is not another connection", irq_name);
	if (!error) {
		if (irq)
			interrupter_start(&interrupter, irq);
		error = post_all(&run, window, irq ? &irq->near : NULL);
		if (irq)
			interrupter_stop(&interrupter);
	}
	kvfree(run.requests);
	if (!error && wait)
		error = rig_wait(run.end, 0);
	rig_poll(run.other);
	return error;
}

int rig_receive(struct rig_consumer *consumer, struct rig_arguments *arguments)
{
	static struct request request;
	const bool deliver = rig_number(arguments, "deliver", 1);
	struct run run = { .end = &consumer->near, .other = &consumer->far };
	struct run sender = counterpart(&run, &request);
	int error = run_start(&run, arguments);

	while (!error && run.done < run.count) {
		const u32 length = min(run.chain, run.count - run.done);

		error = post_receives(&run, length);
		for (u32 i = 0; !error && deliver && i < accepted_of(&run, length); i++) {
			sender.size = run.size + i * run.step;
			error = post_sends(&sender, 1);
		}
		error = error ?: rig_wait(run.other, 0);
		rig_poll(run.end);
	}
	kvfree(run.requests);
	return error;
}
