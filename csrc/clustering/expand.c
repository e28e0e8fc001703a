/* DBSCAN's expansion (Ester et al., 1996): each core that no cluster has reached starts the next, in order. */
#include "clustering.h"

void mts_expand(const int64_t *starts, const int32_t *neighbours, int64_t n, int64_t min_samples, int64_t *labels,
                int64_t *stack) {
    for (int64_t i = 0; i < n; i++) labels[i] = -1;
    for (int64_t seed = 0, cluster = 0; seed < n; seed++) {
        if (labels[seed] >= 0 || starts[seed + 1] - starts[seed] < min_samples) continue;
        labels[seed] = cluster, stack[0] = seed;
        for (int64_t waiting = 1; waiting;) {
            int64_t i = stack[--waiting];
            if (starts[i + 1] - starts[i] < min_samples) continue;
            for (int64_t k = starts[i]; k < starts[i + 1]; k++)
                if (labels[neighbours[k]] < 0) labels[stack[waiting++] = neighbours[k]] = cluster;
        }
        cluster++;
    }
}
