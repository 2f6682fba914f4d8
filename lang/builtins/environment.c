/* Builtins that tell of the machine. */
#include "lang/eval/builtin.h"
#include "lang/eval/force.h"
#include "lang/host/host.h"

BUILTIN(builtin_get_variable, "getEnv", 1, .parameters = "name", .strict = STRICT(0),
        .doc = "The value of an environment variable. It is `\"\"` if the variable is not set, and "
               "in pure evaluation.")
{
    return value_text(host_variable(force_plain_string(arguments[0])->bytes));
}

BUILTIN(
    builtin_current_system, "currentSystem", 0, .impure = true,
    .doc = "The kind of this machine, `\"x86_64-linux\"`, unless `--eval-system` names another.")
{
    return value_text(host_system());
}

BUILTIN(builtin_current_time, "currentTime", 0, .impure = true,
        .doc = "Seconds since 1970, the same throughout an evaluation.")
{
    return value_int(host_time());
}

BUILTIN(builtin_store_directory, "storeDir", 0,
        .doc = "`\"" STORE_DIRECTORY "\"`, wherever the store is on disk.")
{
    return value_text(STORE_DIRECTORY);
}
