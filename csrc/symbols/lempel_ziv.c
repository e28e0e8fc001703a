/* Lempel-Ziv parsing in linear time, on the suffix automaton of a word (Blumer et al. 1985), whose paths from state 0
 * spell exactly the word's substrings. */
#include <string.h>

#include "symbols.h"

enum { LONG_WORD = 4096 };

typedef struct {
    int32_t *next; /* states x alphabet; 0 where no move exists */
    int32_t *link, *depth;
    int32_t *repeated; /* for each position: the longest stretch that ends there and also ends earlier */
} automaton;

static int64_t length_of(const mts_words *words, int64_t i) { return words->offsets[i + 1] - words->offsets[i]; }

static void build(const automaton *a, const mts_words *words, int64_t i, int64_t channel) {
    int64_t size = words->alphabet, length = length_of(words, i);
    const uint8_t *word = words->symbols + words->offsets[i] * words->width + channel;
    memset(a->next, 0, 2 * length * size * sizeof(int32_t));
    a->link[0] = -1, a->depth[0] = 0;
    int32_t states = 1, last = 0;
    for (int64_t t = 0; t < length; t++) {
        int32_t *move = a->next + word[t * words->width], p = last;
        last = states++;
        a->depth[last] = (int32_t)t + 1;
        for (; p >= 0 && !move[p * size]; p = a->link[p]) move[p * size] = last;
        int32_t q = p < 0 ? 0 : move[p * size];
        if (p >= 0 && a->depth[q] != a->depth[p] + 1) {
            int32_t clone = states++;
            memcpy(a->next + clone * size, a->next + q * size, size * sizeof(int32_t));
            a->depth[clone] = a->depth[p] + 1, a->link[clone] = a->link[q];
            for (; p >= 0 && move[p * size] == q; p = a->link[p]) move[p * size] = clone;
            a->link[q] = clone;
            q = clone;
        }
        a->link[last] = q, a->repeated[t] = a->depth[q];
    }
}

typedef struct {
    const mts_words *known, *parsed; /* one task for each known series */
    int64_t longest;                 /* of the known */
    bool upper, second_pass;
    double *out;
} parse_job;

static automaton take_automaton(uintptr_t *cursor, const parse_job *job) {
    size_t bytes = 2 * job->longest * sizeof(int32_t); /* a word has fewer than twice as many states as symbols */
    automaton a;
    a.next = mts_take(cursor, bytes * job->known->alphabet);
    a.link = mts_take(cursor, bytes), a.depth = mts_take(cursor, bytes), a.repeated = mts_take(cursor, bytes / 2);
    return a;
}

static mts_status parse_alone(const void *argument, int64_t i, mts_worker *worker) {
    const parse_job *job = argument;
    const mts_words *words = job->known;
    uintptr_t cursor = (uintptr_t)worker->scratch;
    automaton a = take_automaton(&cursor, job);
    int64_t length = length_of(words, i), width = words->width, cuts = 0;
    for (int64_t channel = 0; channel < width && !(length > LONG_WORD && mts_stopping(worker)); channel++) {
        build(&a, words, i, channel);
        int32_t *repeats = words->repeats + words->offsets[i] * width + channel;
        for (int64_t t = 0, end = 0; t < length; t++) {
            while (end < length && end - a.repeated[end] < t) end++;
            repeats[t * width] = (int32_t)mts_max(end - t, 1);
        }
        for (int64_t t = repeats[0]; t < length; t += repeats[t * width]) cuts++;
    }
    words->cuts[i] = cuts;
    return MTS_OK;
}

/* Each phrase is the longest stretch that occurs in the known word or starts earlier in this one. */
static int64_t cuts_given(const int32_t *next, const mts_words *words, int64_t j, int64_t channel) {
    int64_t width = words->width, end = length_of(words, j) * width, first = words->offsets[j] * width + channel;
    const uint8_t *word = words->symbols + first;
    int64_t cuts = -1;
    for (int64_t start = 0; start < end; cuts++) {
        int64_t t = start;
        for (int64_t state = 0; t < end && (state = next[state * words->alphabet + word[t]]);) t += width;
        start = mts_max(t, start + words->repeats[first + start] * width);
    }
    return cuts;
}

static mts_status parse_others(const void *argument, int64_t i, mts_worker *worker) {
    const parse_job *job = argument;
    const mts_words *known = job->known, *parsed = job->parsed;
    uintptr_t cursor = (uintptr_t)worker->scratch;
    automaton a = take_automaton(&cursor, job);
    bool second = job->second_pass;
    int64_t first = job->upper && !second ? i + 1 : 0, end = job->upper && second ? i : parsed->count;
    int64_t *cuts = mts_take(&cursor, parsed->count * sizeof *cuts);
    memset(cuts, 0, parsed->count * sizeof *cuts);
    for (int64_t channel = 0; first < end && channel < known->width; channel++) {
        build(&a, known, i, channel);
        for (int64_t j = first; j < end; j++) {
            if ((j % 256 == 255 || length_of(parsed, j) > LONG_WORD) && mts_stopping(worker)) return MTS_OK;
            cuts[j] += cuts_given(a.next, parsed, j, channel);
        }
    }
    for (int64_t j = first; j < end; j++) {
        if (second) {
            double *out = job->out + j * known->count + i;
            *out = (double)mts_max((int64_t)*out, cuts[j]) / (double)mts_max(known->cuts[i], parsed->cuts[j]);
        } else {
            job->out[i * parsed->count + j] = (double)cuts[j];
        }
    }
    return MTS_OK;
}

static mts_status run_tasks(const mts_run *run, parse_job job, mts_task task) {
    job.longest = mts_longest(&(mts_series){.offsets = job.known->offsets, .count = job.known->count});
    uintptr_t bytes = 0;
    take_automaton(&bytes, &job);
    return mts_for(run, job.known->count, bytes + job.parsed->count * sizeof(int64_t), task, &job);
}

mts_status mts_parse_words(const mts_run *run, const mts_words *words) {
    return run_tasks(run, (parse_job){.known = words, .parsed = words}, parse_alone);
}

mts_status mts_compression_distances(const mts_run *run, const mts_words *a, const mts_words *b, bool upper,
                                     double *out) {
    mts_status status = run_tasks(run, (parse_job){.known = a, .parsed = b, .upper = upper, .out = out}, parse_others);
    if (status != MTS_OK) return status;
    return run_tasks(run, (parse_job){.known = b, .parsed = a, .upper = upper, .second_pass = true, .out = out},
                     parse_others);
}
