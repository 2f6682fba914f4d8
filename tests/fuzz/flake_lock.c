/* A flake.lock is refused, or else is written in a form that reads back as the same. */
#include "lang/eval/evaluator.h"
#include "lang/flake/lock.h"
#include "tests/fuzz/target.h"

struct trial {
    struct slice input;
    bool accepted;
};

static void read_and_write(void *data)
{
    struct trial *trial = data;
    value text = value_string(trial->input.data, trial->input.length, 0);
    struct lock_node *root = lock_parse(as_string(text), FLAKE_LOCK);
    lock_connect(root);
    const struct string *written = lock_print(root);
    trial->accepted = true;
    REQUIRE(string_equal(written, lock_print(lock_parse(written, FLAKE_LOCK))));
}

FUZZ_TARGET(input)
{
    /* No string of the language holds one. */
    if (memchr(input.data, '\0', input.length))
        return;
    AUTO_ERROR error = {0};
    struct trial trial = {input, false};
    bool finished = evaluator_run(&(struct evaluator_options){0}, read_and_write, &trial, &error);
    REQUIRE(finished == trial.accepted);
}
