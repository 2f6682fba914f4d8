/* Which means kiln may use to give builders and programs their own /nix/store. */
#pragma once

enum sandbox_choice {
    SANDBOX_EITHER, /* namespaces, unless the host refuses them */
    SANDBOX_ONLY_NAMESPACES,
    SANDBOX_ONLY_TRACED,
};
