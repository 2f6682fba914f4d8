#include <thrust/execution_policy.h>
#include <thrust/fill.h>

void clear(int *values, int count)
{
    thrust::fill_n(thrust::device, values, count, 0);
}
