#include "store/util/hash_pair.h"

#include <cpuid.h>
#include <immintrin.h>
#include <pthread.h>
#include <sys/param.h>

enum { BLOCK = 64 };

/* FIPS 180-4, section 4.2.2. */
static const _Alignas(16) uint32_t round_constants[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

#define WITH_SHA __attribute__((target("sha,sse4.1")))

/* One stream, with the words of its state in the order that the instructions take them. */
struct lane {
    __m128i abef, cdgh;
    __m128i words[4]; /* the latest sixteen of the message schedule */
};

static inline WITH_SHA __attribute__((always_inline)) void
four_rounds(struct lane *lane, const char *block, size_t step)
{
    __m128i *words = lane->words, next;
    if (step < 4) {
        next = _mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)block + step),
                                _mm_set_epi64x(0x0c0d0e0f08090a0b, 0x0405060700010203));
    } else {
        next = _mm_add_epi32(_mm_sha256msg1_epu32(words[step % 4], words[(step + 1) % 4]),
                             _mm_alignr_epi8(words[(step + 3) % 4], words[(step + 2) % 4], 4));
        next = _mm_sha256msg2_epu32(next, words[(step + 3) % 4]);
    }
    words[step % 4] = next;
    next = _mm_add_epi32(next, _mm_load_si128((const __m128i *)round_constants + step));
    lane->cdgh = _mm_sha256rnds2_epu32(lane->cdgh, lane->abef, next);
    lane->abef = _mm_sha256rnds2_epu32(lane->abef, lane->cdgh, _mm_shuffle_epi32(next, 0x0e));
}

static inline WITH_SHA struct lane lane_load(const SHA256_CTX *context)
{
    const int *h = (const int *)context->h;
    return (struct lane){.abef = _mm_set_epi32(h[0], h[1], h[4], h[5]),
                         .cdgh = _mm_set_epi32(h[2], h[3], h[6], h[7])};
}

static WITH_SHA void lane_store(__m128i abef, __m128i cdgh, size_t length, struct hasher *hasher)
{
    SHA256_CTX *context = &hasher->sha256;
    _mm_storeu_si128((__m128i *)context->h,
                     _mm_shuffle_epi32(_mm_unpackhi_epi64(cdgh, abef), 0x1b));
    _mm_storeu_si128((__m128i *)context->h + 1,
                     _mm_shuffle_epi32(_mm_unpacklo_epi64(cdgh, abef), 0x1b));
    hasher->length += length;
    context->Nl = (uint32_t)(hasher->length << 3);
    context->Nh = (uint32_t)(hasher->length >> 29);
}

/* Both hashers are at the start of a block, and `length` is a whole number of them. */
static WITH_SHA void add_blocks(struct hasher *const hashers[2], const char *const data[2],
                                size_t length)
{
    struct lane one = lane_load(&hashers[0]->sha256), two = lane_load(&hashers[1]->sha256);
    for (size_t done = 0; done < length; done += BLOCK) {
        const __m128i before[] = {one.abef, one.cdgh, two.abef, two.cdgh};
#pragma GCC unroll 16
        for (size_t step = 0; step < 16; step++) {
            four_rounds(&one, data[0] + done, step);
            four_rounds(&two, data[1] + done, step);
        }
        one.abef = _mm_add_epi32(one.abef, before[0]);
        one.cdgh = _mm_add_epi32(one.cdgh, before[1]);
        two.abef = _mm_add_epi32(two.abef, before[2]);
        two.cdgh = _mm_add_epi32(two.cdgh, before[3]);
    }
    lane_store(one.abef, one.cdgh, length, hashers[0]);
    lane_store(two.abef, two.cdgh, length, hashers[1]);
}

static bool has_instructions;

static void examine_processor(void)
{
    unsigned eax, ebx, ecx, edx;
    has_instructions = __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (ebx & bit_SHA);
}

bool hash_pairs_are_faster(void)
{
    static pthread_once_t examined = PTHREAD_ONCE_INIT;
    pthread_once(&examined, examine_processor);
    return has_instructions;
}

void hasher_add_pair(struct hasher *const hashers[2], const char *const data[2], size_t length)
{
    if (!hash_pairs_are_faster()) {
        hasher_add(hashers[0], data[0], length);
        hasher_add(hashers[1], data[1], length);
        return;
    }
    size_t heads[2];
    for (size_t i = 0; i < 2; i++) {
        heads[i] = MIN(length, -hashers[i]->length % BLOCK);
        hasher_add(hashers[i], data[i], heads[i]);
    }
    size_t middle = (length - MAX(heads[0], heads[1])) / BLOCK * BLOCK;
    add_blocks(hashers, (const char *[]){data[0] + heads[0], data[1] + heads[1]}, middle);
    for (size_t i = 0; i < 2; i++)
        hasher_add(hashers[i], data[i] + heads[i] + middle, length - heads[i] - middle);
}
