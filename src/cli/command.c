#include "src/cli/command.h"

void invocation_release(struct invocation *invocation)
{
    for (size_t i = invocation->deferred.count; i-- > 0;)
        invocation->deferred.items[i].release(invocation->deferred.items[i].resource);
    free(invocation->deferred.items);
    if (invocation->command)
        flags_release(invocation->command->flags, invocation->flags);
    free(invocation->flags);
    strings_free(&invocation->operands);
    flags_release(all_settings, &invocation->settings);
}
