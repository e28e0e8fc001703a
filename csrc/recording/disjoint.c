#include "recording.h"

int64_t mts_pick_disjoint(const int64_t *starts, const int64_t *stops, const int64_t *order, int64_t count,
                          int64_t most, uint8_t *excluded, int64_t *picks) {
    int64_t found = 0;
    for (int64_t place = 0; place < count && found < most; place++) {
        int64_t i = order[place];
        if (excluded[i]) continue;
        picks[found++] = place;
        for (int64_t j = i - 1; j >= 0 && stops[j] > starts[i]; j--) excluded[j] = 1;
        for (int64_t j = i + 1; j < count && starts[j] < stops[i]; j++) excluded[j] = 1;
    }
    return found;
}
