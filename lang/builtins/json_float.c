/* The digits come from Grisu2 (Loitsch, "Printing Floating-Point Numbers Quickly and Accurately
 * with Integers", 2010). It is not always the shortest form: 1e23 comes out as
 * 9.999999999999999e+22. But stock Nix prints just that, and the text enters derivations. */
#include "lang/builtins/json_float.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    /* Scaling by one of every eighth power of ten puts the binary exponent between -60 and -32. */
    LOWEST_SCALED_EXPONENT = -60,
    FIRST_POWER = -300,
    POWER_STEP = 8,
    POWER_COUNT = 79,
    MOST_PLAIN_DIGITS = 15, /* before the point, without an exponent */
    MOST_LEADING_ZEROS = 3, /* after it */
};

/* significand * 2^exponent */
struct binary_float {
    uint64_t significand;
    int exponent;
};

/* digits * 10^exponent */
struct decimal {
    char digits[24];
    int length;
    int exponent;
};

static struct binary_float normalise(uint64_t significand, int exponent)
{
    int shift = __builtin_clzll(significand);
    return (struct binary_float){significand << shift, exponent - shift};
}

/* The upper half of the product, rounded. */
static uint64_t multiply(uint64_t left, uint64_t right)
{
    __extension__ typedef unsigned __int128 wide;
    return (uint64_t)(((wide)left * right + ((wide)1 << 63)) >> 64);
}

/* A long double has at least 64 bits of precision, which saves a table of constants. */
static struct binary_float power_of_ten(int index)
{
    static struct binary_float powers[POWER_COUNT];
    struct binary_float *power = &powers[index];
    if (power->significand == 0) {
        char text[16];
        snprintf(text, sizeof text, "1e%d", FIRST_POWER + index * POWER_STEP);
        long double scaled = frexpl(strtold(text, NULL), &power->exponent) * 0x1p64L;
        power->significand = (uint64_t)scaled;
        power->significand += scaled - (long double)power->significand >= 0.5L;
        power->exponent -= 64;
    }
    return *power;
}

/* The digits so far fall `rest` short of the upper bound, the float itself `distance`, and the
 * lower bound `width`. Lowers the last digit, worth `unit`, while that brings it nearer. */
static void approach(struct decimal *decimal, uint64_t distance, uint64_t width, uint64_t rest,
                     uint64_t unit)
{
    while (rest < distance && width - rest >= unit &&
           (rest + unit < distance || distance - rest > rest + unit - distance)) {
        decimal->digits[decimal->length - 1]--;
        rest += unit;
    }
}

/* Takes digits from `upper`, which has `point` bits of fraction, until they are within `width`. */
static void generate(struct decimal *decimal, uint64_t upper, int point, uint64_t distance,
                     uint64_t width)
{
    uint64_t unit = UINT64_C(1) << point;
    while (upper / unit >= 10) {
        unit *= 10;
        decimal->exponent++;
    }
    for (uint64_t rest = upper;; decimal->exponent--) {
        decimal->digits[decimal->length++] = (char)('0' + rest / unit);
        rest %= unit;
        if (rest <= width) {
            approach(decimal, distance, width, rest, unit);
            return;
        }
        if (unit >> point > 1) {
            unit /= 10;
        } else {
            rest *= 10;
            width *= 10;
            distance *= 10;
        }
    }
}

static struct decimal to_decimal(double positive)
{
    uint64_t bits = 0;
    memcpy(&bits, &positive, sizeof bits);
    const uint64_t hidden = UINT64_C(1) << 52;
    int biased = (int)(bits >> 52);
    uint64_t significand = (bits & (hidden - 1)) | (biased ? hidden : 0);
    int exponent = (biased ? biased : 1) - 1075;

    /* Any number between the midpoints to the neighbouring floats reads back as this one. */
    struct binary_float upper = normalise(4 * significand + 2, exponent - 2);
    int shift = exponent - 2 - upper.exponent;
    uint64_t lower = (4 * significand - (significand == hidden && biased > 1 ? 1 : 2)) << shift;

    int needed = LOWEST_SCALED_EXPONENT - upper.exponent - 1;
    int least_power = needed * 78913 / (1 << 18) + (needed > 0); /* times log10(2), rounded up */
    int index = (least_power - FIRST_POWER + POWER_STEP - 1) / POWER_STEP;
    struct binary_float power = power_of_ten(index);

    uint64_t high = multiply(upper.significand, power.significand) - 1;
    uint64_t middle = multiply(4 * significand << shift, power.significand);
    uint64_t low = multiply(lower, power.significand) + 1;
    struct decimal decimal = {.exponent = -(FIRST_POWER + index * POWER_STEP)};
    generate(&decimal, high, -(upper.exponent + power.exponent + 64), high - middle, high - low);
    return decimal;
}

void json_append_float(struct text *text, double real)
{
    if (!isfinite(real)) {
        text_append_text(text, "null");
        return;
    }
    if (signbit(real)) {
        text_append_char(text, '-');
    }
    struct decimal decimal = real == 0 ? (struct decimal){"0", 1, 0} : to_decimal(fabs(real));
    const char *digits = decimal.digits;
    int point = decimal.length + decimal.exponent;
    const char *zeros = "000000000000000";
    char result[64];
    if (point > MOST_PLAIN_DIGITS || point < -MOST_LEADING_ZEROS) {
        snprintf(result, sizeof result, "%c%s%se%+03d", digits[0], digits[1] ? "." : "", digits + 1,
                 point - 1);
    } else if (point <= 0) {
        snprintf(result, sizeof result, "0.%.*s%s", -point, zeros, digits);
    } else if (point < decimal.length) {
        snprintf(result, sizeof result, "%.*s.%s", point, digits, digits + point);
    } else {
        snprintf(result, sizeof result, "%s%.*s.0", digits, decimal.exponent, zeros);
    }
    text_append_text(text, result);
}
