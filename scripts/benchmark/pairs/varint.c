#include <stddef.h>
#include <stdint.h>

/* Adds up the base-128 varints in a message. */
int sum(const uint8_t *data, size_t len, uint64_t *out) {
    uint64_t total = 0, value = 0;
    unsigned shift = 0;
    for (size_t i = 0; i < len; i++) {
        if (shift > 63)
            return -1;
        value |= (uint64_t)(data[i] & 0x7f) << shift;
        shift += 7;
        if (data[i] < 0x80) {
            total += value;
            value = shift = 0;
        }
    }
    *out = total;
    return shift ? -1 : 0;
}
