/* A value, or a refusal that names the file. */
#include "store/util/yaml.h"
#include "store/util/text.h"
#include "tests/fuzz/target.h"

FUZZ_TARGET(input)
{
    AUTO_ERROR error = {0};
    json_auto_t *value = NULL;
    REQUIRE(yaml_read(input, "a.yml", &value, &error) ? value != NULL
                                                      : text_starts_with(error.message, "a.yml"));
}
