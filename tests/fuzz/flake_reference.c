#include "tests/fuzz/decoder.h"

FUZZ_TARGET(input)
{
    decode("parseFlakeRef", input);
}
