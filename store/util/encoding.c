#include "store/util/encoding.h"

#include <sodium/utils.h>

void base16_encode(const uint8_t *bytes, size_t size, char *text)
{
    for (size_t i = 0; i < size; i++) {
        *text++ = "0123456789abcdef"[bytes[i] >> 4];
        *text++ = "0123456789abcdef"[bytes[i] & 15];
    }
    *text = '\0';
}

void base32_encode(const uint8_t *bytes, size_t size, char *text)
{
    for (size_t digit = BASE32_LENGTH(size); digit-- > 0;) {
        size_t byte = digit * 5 / 8;
        unsigned window = bytes[byte] | (byte + 1 < size ? bytes[byte + 1] << 8 : 0);
        *text++ = BASE32_ALPHABET[window >> digit * 5 % 8 & 31];
    }
    *text = '\0';
}

void base64_encode(const uint8_t *bytes, size_t size, char *text)
{
    sodium_bin2base64(text, BASE64_LENGTH(size) + 1, bytes, size, sodium_base64_VARIANT_ORIGINAL);
}

bool base16_decode(struct slice text, uint8_t *bytes, size_t size)
{
    return text.length == BASE16_LENGTH(size) &&
           sodium_hex2bin(bytes, size, text.data, text.length, NULL, NULL, NULL) == 0;
}

bool base32_decode(struct slice text, uint8_t *bytes, size_t size)
{
    static const char alphabet[] = BASE32_ALPHABET;
    if (text.length != BASE32_LENGTH(size))
        return false;
    memset(bytes, 0, size);
    for (size_t digit = 0; digit < text.length; digit++) {
        const char *found = memchr(alphabet, text.data[text.length - 1 - digit], 32);
        if (!found)
            return false;
        size_t byte = digit * 5 / 8;
        unsigned window = (unsigned)(found - alphabet) << digit * 5 % 8;
        bytes[byte] |= window & 0xff;
        if (byte + 1 < size)
            bytes[byte + 1] |= window >> 8;
        else if (window >> 8)
            return false;
    }
    return true;
}

bool base64_decode(struct slice text, uint8_t *bytes, size_t size)
{
    while (slice_skip_suffix(&text, "="))
        continue;
    size_t decoded = 0;
    return sodium_base642bin(bytes, size, text.data, text.length, NULL, &decoded, NULL,
                             sodium_base64_VARIANT_ORIGINAL_NO_PADDING) == 0 &&
           decoded == size;
}
