#define QOI_IMPLEMENTATION
#define QOI_NO_STDIO
#include <qoi.h>
#include <stdbool.h>
#include <stdint.h>

/* Encodes one row of pixels. Bytes after the last whole pixel are left out. */
bool encode(const uint8_t *row, uint16_t row_len, uint8_t channels, uint8_t *out, size_t *out_len) {
    qoi_desc image = {channels ? row_len / channels : 0, 1, channels, QOI_SRGB};
    int size;
    void *encoded = qoi_encode(row, &image, &size);
    if (!encoded)
        return false;
    memcpy(out, encoded, *out_len = size);
    free(encoded);
    return true;
}
