// SPDX-License-Identifier: Apache-2.0
#include "model/histogram.h"

#include <math.h>

#include "base/numbers.h"
#include "bucket.h"

DEFINE_ORDER(compare_index, struct histogram_bucket, compare_u64(a->index, b->index))

void histogram_add_bucket(histogram *to, const struct histogram_bucket *bucket)
{
	struct histogram_bucket *same = vec_search(to, bucket, compare_index);

	if (same) {
		same->count += bucket->count;
		same->sum += bucket->sum;
		same->max = max_u64(same->max, bucket->max);
	} else if (bucket->count) {
		struct histogram_bucket *slot = vec_push(to);

		for (; slot > to->items && slot[-1].index > bucket->index; slot--)
			slot[0] = slot[-1];
		*slot = *bucket;
	}
}

void histogram_add(histogram *to, const histogram *from)
{
	vec_each(bucket, from)
		histogram_add_bucket(to, bucket);
}

void histogram_subtract(histogram *later, const histogram *earlier)
{
	size_t kept = 0;

	vec_each(bucket, later) {
		const struct histogram_bucket *before = vec_search(earlier, bucket, compare_index);

		if (before) {
			bucket->count = excess_u64(bucket->count, before->count);
			bucket->sum = excess_u64(bucket->sum, before->sum);
		}
		if (bucket->count)
			later->items[kept++] = *bucket;
	}
	later->count = kept;
}

uint64_t histogram_count(const histogram *values)
{
	uint64_t count = 0;

	vec_each(bucket, values)
		count += bucket->count;
	return count;
}

uint64_t histogram_sum(const histogram *values)
{
	uint64_t sum = 0;

	vec_each(bucket, values)
		sum += bucket->sum;
	return sum;
}

/* A map can be read between the updates of a bucket's fields, so values are held inside it. */
static uint64_t within(const struct histogram_bucket *bucket, uint64_t value)
{
	return max_u64(min_u64(value, bucket->max), bucket_floor(bucket->index));
}

struct figure histogram_percentile(const histogram *values, double share)
{
	const double rank = ceil(share * (double)histogram_count(values));
	uint64_t seen = 0;

	vec_each(bucket, values) {
		seen += bucket->count;
		if (bucket->count && (double)seen >= rank)
			return figure_of(within(bucket, bucket->sum / bucket->count));
	}
	return FIGURE_UNKNOWN;
}

struct figure histogram_max(const histogram *values)
{
	if (!values->count)
		return FIGURE_UNKNOWN;

	const struct histogram_bucket *top = &values->items[values->count - 1];

	return figure_of(within(top, top->sum));
}
