// SPDX-License-Identifier: Apache-2.0
#include "diagnose/spell.h"

#include <math.h>

static const double TWINS_WITHIN = 1.5;

/* How the rail stands in one slice. */
struct standing {
	enum {
		STANDING_QUIET,
		STANDING_LEVEL,
		STANDING_BEHIND
	} kind;
	double usual; /* of those that are ahead */
};

static uint64_t slice_ns(const struct comparison *with, size_t slice)
{
	return with->moments[slice].ns - with->moments[slice - 1].ns;
}

/* By the looser threshold, so that one good second does not end a spell. */
static bool is_ahead(const struct load *load, const struct load *other, size_t slice)
{
	return load->rates[slice] >= load->floor && other->rates[slice] >= 0 &&
	       lag_of(other->rates[slice], load->rates[slice], LAG_SKEW);
}

/* One heavy rail sets no pace, and nor do a few above an even spread. */
static struct standing standing_in(const struct comparison *with, size_t slice)
{
	const struct load *own = with->own;
	VEC(double) ahead = { 0 };
	size_t busy = 0, between = 0;

	vec_each(peer, &with->peers) {
		busy += (*peer)->rates[slice] >= (*peer)->floor;
		if (is_ahead(*peer, own, slice))
			*vec_push(&ahead) = (*peer)->rates[slice];
	}

	struct standing standing = { STANDING_LEVEL, usual_rate(ahead.items, ahead.count) };

	vec_each(peer, &with->peers)
		between += !is_ahead(*peer, own, slice) &&
		           !lag_of((*peer)->rates[slice], standing.usual, LAG_SKEW);
	if (own->rates[slice] < 0 || (!busy && own->rates[slice] < own->floor))
		standing.kind = STANDING_QUIET;
	else if (ahead.count >= (busy > 1 ? 2 : 1) && ahead.count >= between)
		standing.kind = STANDING_BEHIND;
	vec_free(&ahead);
	return standing;
}

/* The slices of a spell, and the one by which the other rails' parts are told. */
struct stretch {
	struct standing standings[MOST_MOMENTS];
	size_t first, last, sample;
	size_t steady; /* the first in which the same rails were ahead */
};

/* It has had two bursts or more, and has not left since. */
static bool comes_round(const struct comparison *with, const struct stretch *stretch,
                        const struct load *peer)
{
	size_t bursts = 0, missed = 0;

	for (size_t slice = stretch->first; slice <= stretch->last; slice++) {
		const bool leads = is_ahead(peer, with->own, slice);

		bursts +=
			leads && (slice == stretch->first || !is_ahead(peer, with->own, slice - 1));
		missed = leads ? 0 : missed + (stretch->standings[slice].kind == STANDING_BEHIND);
	}
	return bursts > 1 && missed < 2;
}

/* For how long that rail was behind this one, before the spell. */
static uint64_t turn_ns(const struct comparison *with, const struct stretch *stretch,
                        const struct load *peer)
{
	uint64_t ns = 0;

	for (size_t slice = with->first + 1; slice < stretch->first; slice++)
		ns += is_ahead(with->own, peer, slice) ? slice_ns(with, slice) : 0;
	return ns;
}

/* While rails still join or leave one by one, a job is starting or ending. */
static size_t steady_from(const struct comparison *with, const struct stretch *stretch)
{
	size_t from = stretch->first;

	vec_each(peer, &with->peers) {
		const bool leads = is_ahead(*peer, with->own, stretch->sample);

		if (comes_round(with, stretch, *peer)) {
			size_t joined = stretch->first;

			while (!is_ahead(*peer, with->own, joined))
				joined++;
			from = max_u64(from, joined);
			continue;
		}
		for (size_t slice = from; slice < stretch->sample; slice++) {
			if (stretch->standings[slice].kind == STANDING_BEHIND &&
			    (*peer)->rates[slice] >= 0 && (*peer)->rates[stretch->sample] >= 0 &&
			    is_ahead(*peer, with->own, slice) != leads)
				from = slice + 1;
		}
	}
	return from;
}

static void measure(const struct comparison *with, const struct stretch *stretch, enum lag standing,
                    struct spell *spell)
{
	struct {
		double seconds, own, usual;
	} all = { 0 }, idle = { 0 };

	for (size_t slice = stretch->steady; slice <= stretch->last; slice++) {
		const double seconds = seconds_from_ns(slice_ns(with, slice));
		const double own = with->own->rates[slice], usual = stretch->standings[slice].usual;

		if (stretch->standings[slice].kind != STANDING_BEHIND)
			continue;
		all = (__typeof__(all)){ all.seconds + seconds, all.own + own * seconds,
			                 all.usual + usual * seconds };
		if (lag_of(own, usual, standing) == LAG_IDLE)
			idle = (__typeof__(all)){ idle.seconds + seconds, idle.own + own * seconds,
				                  idle.usual + usual * seconds };
	}
	spell->was_idle = idle.seconds > 0;
	/* The second in which a rail died is neither. */
	if (2 * idle.seconds >= all.seconds)
		all = idle;
	spell->ns = (uint64_t)llround(all.seconds * (double)NS_PER_SECOND);
	spell->rate = all.own / fmax(all.seconds, 1e-9);
	spell->usual = all.usual / fmax(all.seconds, 1e-9);
	spell->lag = lag_of(spell->rate, spell->usual, standing);
}

static double mean_rate(const struct comparison *with, const struct stretch *stretch,
                        const struct load *load)
{
	double sum = 0, seconds = 1e-9;

	for (size_t slice = stretch->steady; slice <= stretch->last; slice++) {
		if (stretch->standings[slice].kind == STANDING_BEHIND) {
			sum += load->rates[slice] * seconds_from_ns(slice_ns(with, slice));
			seconds += seconds_from_ns(slice_ns(with, slice));
		}
	}
	return sum / seconds;
}

static bool is_idle(double rate, double usual)
{
	return lag_of(rate, usual, LAG_IDLE) == LAG_IDLE;
}

static void cast_peers(const struct comparison *with, const struct stretch *stretch,
                       struct spell *spell)
{
	const double usual = stretch->standings[stretch->sample].usual;

	vec_each(peer, &with->peers) {
		const double rate = (*peer)->rates[stretch->sample];
		const bool came_round = comes_round(with, stretch, *peer);
		const double mean = mean_rate(with, stretch, *peer);
		const bool is_twin =
			mean < TWINS_WITHIN * spell->rate && spell->rate < TWINS_WITHIN * mean;

		spell->twins += is_twin;
		if (came_round || is_ahead(*peer, with->own, stretch->sample)) {
			*vec_push(&spell->leaders) = (*peer)->port;
			spell->came_round |= came_round;
			if (spell->ns <= 2 * turn_ns(with, stretch, *peer))
				spell->lag = LAG_NONE; /* they take turns */
		} else if (rate >= 0) {
			spell->alike += is_twin ||
			                is_idle(rate, usual) == (spell->lag == LAG_IDLE) ||
			                is_idle(mean, spell->usual) == (spell->lag == LAG_IDLE);
		}
	}
}

/* False when the rail is level with the others, and was so a slice ago. */
static bool find_stretch(const struct comparison *with, struct stretch *stretch,
                         struct spell *spell)
{
	size_t slice = with->last;

	for (size_t each = with->first + 1; each <= with->last; each++)
		stretch->standings[each] = standing_in(with, each);
	if (stretch->standings[slice].kind == STANDING_LEVEL) {
		spell->end = SPELL_CAUGHT_UP;
		slice--;
	}
	for (; spell->end != SPELL_CAUGHT_UP && slice > with->first &&
	       stretch->standings[slice].kind == STANDING_QUIET;
	     slice--)
		spell->end = SPELL_PAUSED;
	if (slice == with->first || stretch->standings[slice].kind != STANDING_BEHIND)
		return false;
	stretch->last = stretch->sample = slice;
	for (; slice > with->first && stretch->standings[slice].kind != STANDING_LEVEL; slice--) {
		if (stretch->standings[slice].kind == STANDING_BEHIND)
			stretch->first = slice;
	}
	spell->kept_pace_before = slice > with->first;
	spell->follows_quiet = stretch->first > slice + 1;
	/* In the slice in which a burst ends, only some of its rails may count as busy. */
	if (spell->end == SPELL_PAUSED && stretch->last > stretch->first &&
	    stretch->standings[stretch->last - 1].kind == STANDING_BEHIND)
		stretch->sample--;
	return true;
}

struct spell spell_of(const struct comparison *comparison, enum lag standing)
{
	struct spell spell = { 0 };
	struct stretch stretch = { 0 };

	if (!find_stretch(comparison, &stretch, &spell))
		return spell;
	spell.began_ns = comparison->moments[stretch.first - 1].ns;
	spell.seen_ns = comparison->moments[stretch.last].ns;
	stretch.steady = steady_from(comparison, &stretch);
	measure(comparison, &stretch, standing, &spell);
	cast_peers(comparison, &stretch, &spell);
	return spell;
}
