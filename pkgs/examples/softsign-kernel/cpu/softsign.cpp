#include "softsign.h"

#include <cmath>

void softsign(float *out, const float *in, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        out[i] = in[i] / (1 + std::fabs(in[i]));
}
