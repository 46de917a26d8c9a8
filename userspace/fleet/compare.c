// SPDX-License-Identifier: Apache-2.0
#include "fleet/compare.h"

#include <math.h>

#include "base/numbers.h"
#include "base/text.h"
#include "fleet/checks.h"

/* By kind. Under the factor lies the noise between two runs, and under the floor an idle port's. */
static const struct {
	double factor, floor;
} thresholds[] = {
	[DIFFERENCE_RATE] = { 1.1, 1e5 },
	[DIFFERENCE_LATENCY] = { 1.25, 0 },
	[DIFFERENCE_ERRORS] = { 2, 0 },
};

static double factor_of(const struct difference *difference)
{
	const double *numbers = difference->numbers;

	return difference_has_numbers(difference) ? fmax(numbers[BEFORE], numbers[AFTER]) /
	                                                    fmin(numbers[BEFORE], numbers[AFTER])
	                                          : 0;
}

static struct difference about(const struct fleet_rail *rail, enum difference_kind kind,
                               const char *what)
{
	return (struct difference){ kind, rail ? rail->device : NULL, rail ? rail->port : 0,
		                    .what = what };
}

/* A figure that either side does not know is NAN, and no difference. */
static void add_numbers(struct comparison *comparison, struct difference difference, double before,
                        double after)
{
	difference.numbers[BEFORE] = before;
	difference.numbers[AFTER] = after;
	if (!isnan(before + after) && fmax(before, after) > thresholds[difference.kind].floor &&
	    factor_of(&difference) >= thresholds[difference.kind].factor)
		*vec_push(&comparison->differences) = difference;
}

static void add_texts(struct comparison *comparison, struct difference difference,
                      const char *before, const char *after)
{
	difference.texts[BEFORE] = before;
	difference.texts[AFTER] = after;
	if (!before || !after || !text_equal(before, after))
		*vec_push(&comparison->differences) = difference;
}

static double quotient(double amount, double by)
{
	return by > 0 ? amount / by : NAN;
}

static void compare_rails(struct comparison *comparison, const struct fleet_rail *before,
                          const struct fleet_rail *after)
{
	const struct rail_sums *a = &before->sums, *b = &after->sums;

	for (enum direction way = 0; way < DIRECTION_COUNT; way++)
		add_numbers(comparison, about(after, DIFFERENCE_RATE, direction_name(way)),
		            quotient(before->bytes[way], before->seconds),
		            quotient(after->bytes[way], after->seconds));
	for (enum operation op = 0; op < OP_COUNT; op++)
		add_numbers(comparison,
		            about(after, DIFFERENCE_LATENCY,
		                  op == OP_RECV ? "queues" : operation_name(op)),
		            quotient(a->latency_ns[op], a->timed[op]),
		            quotient(b->latency_ns[op], b->timed[op]));
	for (enum health_class class = 0; class < HEALTH_CLASS_COUNT; class ++)
		add_numbers(comparison, about(after, DIFFERENCE_ERRORS, health_class_name(class)),
		            a->knows >> class & 1
		                    ? quotient(a->rises[class], comparison->nodes[BEFORE]->seconds)
		                    : NAN,
		            b->knows >> class & 1
		                    ? quotient(b->rises[class], comparison->nodes[AFTER]->seconds)
		                    : NAN);
	add_texts(comparison, about(after, DIFFERENCE_SETTING, "state"),
	          port_state_name(before->state), port_state_name(after->state));
	for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
		if (before->settings[setting] && after->settings[setting])
			add_texts(comparison,
			          about(after, DIFFERENCE_SETTING, setting_name(setting)),
			          before->settings[setting], after->settings[setting]);
	}
}

static const struct fleet_rail *like_rail(const struct fleet_node *node,
                                          const struct fleet_rail *rail)
{
	return vec_find(other, &node->rails,
	                other->port == rail->port && text_equal(other->device, rail->device));
}

static double node_rate(const struct fleet_node *node, enum direction way)
{
	double sum = 0;

	vec_each(rail, &node->rails)
		sum += rail->state == PORT_ACTIVE ? quotient(rail->bytes[way], rail->seconds) : 0;
	return sum;
}

static const struct finding *like_finding(const struct fleet_node *node,
                                          const struct finding *finding)
{
	return vec_find(like, &node->findings,
	                text_equal(like->id, finding->id) && like->port == finding->port &&
	                        text_equal(like->device, finding->device));
}

/* What one side has and the other lacks. */
static void add_own(struct comparison *comparison, enum side side,
                    const struct finding_options *options)
{
	const struct fleet_node *own = comparison->nodes[side], *other = comparison->nodes[!side];

	vec_each(rail, &own->rails) {
		struct difference difference = about(rail, DIFFERENCE_SETTING, "state");

		difference.texts[side] = port_state_name(rail->state);
		if (!like_rail(other, rail))
			*vec_push(&comparison->differences) = difference;
	}
	vec_each(finding, &own->findings) {
		struct difference difference = { DIFFERENCE_FINDING,
			                         finding->device[0] ? finding->device : NULL,
			                         finding->port, .what = finding->id };

		difference.texts[side] = severity_name(finding->severity);
		if (!finding_is_ignored(options, finding->id) &&
		    like_finding(own, finding) == finding && !like_finding(other, finding))
			*vec_push(&comparison->differences) = difference;
	}
}

DEFINE_ORDER(largest_first, struct difference,
             (factor_of(a) < factor_of(b)) - (factor_of(a) > factor_of(b))
                     ?: compare_u64(a->kind, b->kind)
                     ?: port_order(a->device ?: "", a->port, b->device ?: "", b->port)
                     ?: strcmp(a->what, b->what))

void compare_nodes(struct comparison *comparison, const struct finding_options *options)
{
	const struct fleet_node *before = comparison->nodes[BEFORE],
				*after = comparison->nodes[AFTER];

	vec_each(rail, &before->rails) {
		if (like_rail(after, rail))
			compare_rails(comparison, rail, like_rail(after, rail));
	}
	for (enum direction way = 0;
	     before->rails.count + after->rails.count > 2 && way < DIRECTION_COUNT; way++)
		add_numbers(comparison, about(NULL, DIFFERENCE_RATE, direction_name(way)),
		            node_rate(before, way), node_rate(after, way));
	add_own(comparison, BEFORE, options);
	add_own(comparison, AFTER, options);
	vec_sort(&comparison->differences, largest_first);
}
