#pragma once

#include <cstdint>

// out[i] = in[i] / (1 + |in[i]|), in the memory of the backend's device.
void softsign(float *out, const float *in, int64_t count);
