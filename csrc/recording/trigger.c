/* Crossings by a Schmitt trigger and peaks by the zigzag rule: a mark counts once the signal has swung far enough on
 * both sides of it, so noise adds none. */
#include <math.h>

#include "recording.h"

enum { UNKNOWN, AWAIT_RISE, AWAIT_FALL, NONE = -1 };

mts_trigger mts_new_trigger(bool peaks, double lowest_peak, int64_t min_length, int64_t max_length) {
    return (mts_trigger){peaks, lowest_peak, min_length, max_length, 0, UNKNOWN, NONE, NONE, NONE, NONE, INFINITY, 0};
}

static inline int64_t *keep(mts_trigger *s, int64_t mark, int64_t *bounds) {
    if (s->last != NONE && mark - s->last <= s->max_length && s->now - mark <= s->max_length)
        *bounds++ = s->last, *bounds++ = mark;
    s->last = mark;
    return bounds;
}

static inline int64_t *watch_crossings(mts_trigger *s, double value, double swing, int64_t *bounds) {
    if (value < 0) s->candidate = s->now + 1;
    if (value < -swing / 2) {
        s->phase = AWAIT_RISE;
    } else if (value > swing / 2 && s->phase != AWAIT_FALL) {
        bool too_soon = s->last != NONE && s->candidate - s->last < s->min_length;
        if (s->phase == AWAIT_RISE && !too_soon) bounds = keep(s, s->candidate, bounds);
        s->phase = AWAIT_FALL;
    }
    return bounds;
}

static inline int64_t *watch_peaks(mts_trigger *s, double value, double swing, int64_t *bounds) {
    if (s->held != NONE && s->now - s->held >= s->min_length) {
        bool rivalled = s->phase == AWAIT_FALL && s->candidate - s->held < s->min_length;
        if (!rivalled || s->now - s->held >= s->max_length) bounds = keep(s, s->held, bounds), s->held = NONE;
    }
    if (s->phase != AWAIT_FALL) {
        if (value < s->extreme) s->extreme = value;
        if (value > s->extreme + swing) s->phase = AWAIT_FALL, s->extreme = value, s->candidate = s->now;
    } else if (value > s->extreme) {
        s->extreme = value, s->candidate = s->now;
    } else if (value < s->extreme - swing) {
        bool too_soon = s->last != NONE && s->candidate - s->last < s->min_length;
        if (s->extreme >= s->lowest_peak && !too_soon && (s->held == NONE || s->extreme > s->held_height)) {
            bool restored = s->held != NONE && s->displaced != NONE && s->candidate - s->displaced >= s->min_length;
            if (restored) bounds = keep(s, s->displaced, bounds);
            s->displaced = restored ? NONE : s->held;
            s->held = s->candidate, s->held_height = s->extreme;
        }
        s->phase = AWAIT_RISE, s->extreme = value;
    }
    return bounds;
}

int64_t mts_feed_trigger(mts_trigger *trigger, const double *signal, const double *swing, int64_t length, bool last,
                         int64_t *bounds) {
    mts_trigger s = *trigger;
    int64_t *next = bounds;
    for (int64_t t = 0; t < length; t++, s.now++)
        next = s.peaks ? watch_peaks(&s, signal[t], swing[t], next) : watch_crossings(&s, signal[t], swing[t], next);
    if (last && s.held != NONE) next = keep(&s, s.held, next), s.held = NONE;
    *trigger = s;
    return (next - bounds) / 2;
}
