#include "src/resolve/flake/schema.h"

#include "store/util/memory.h"
#include "store/util/text.h"

static const struct output_schema schemas[] = {
    {"apps", .kind = OUTPUT_APP, .by_system = true, .by_name = true},
    {"checks", .kind = OUTPUT_CHECK, .by_system = true, .by_name = true},
    {"devShells", .kind = OUTPUT_SHELL, .by_system = true, .by_name = true},
    {"formatter", .kind = OUTPUT_PACKAGE, .by_system = true},
    {"hydraJobs", .kind = OUTPUT_JOBS},
    {"legacyPackages", .kind = OUTPUT_PACKAGE_SET, .by_system = true, .by_name = true},
    {"nixosConfigurations", .kind = OUTPUT_CONFIGURATION, .by_name = true},
    {"nixosModules", .kind = OUTPUT_MODULE, .by_name = true},
    {"overlays", .kind = OUTPUT_OVERLAY, .by_name = true},
    {"packages", .kind = OUTPUT_PACKAGE, .by_system = true, .by_name = true},
    {"templates", .kind = OUTPUT_TEMPLATE, .by_name = true},

    {"defaultApp", .kind = OUTPUT_APP, .by_system = true, .successor = "apps.SYSTEM.default"},
    {"defaultPackage", .kind = OUTPUT_PACKAGE, .by_system = true,
     .successor = "packages.SYSTEM.default"},
    {"defaultTemplate", .kind = OUTPUT_TEMPLATE, .successor = "templates.default"},
    {"devShell", .kind = OUTPUT_SHELL, .by_system = true, .successor = "devShells.SYSTEM.default"},
    {"nixosModule", .kind = OUTPUT_MODULE, .successor = "nixosModules.default"},
    {"overlay", .kind = OUTPUT_OVERLAY, .successor = "overlays.default"},

    {"bundlers", .kind = OUTPUT_OTHER},
    {"darwinConfigurations", .kind = OUTPUT_OTHER},
    {"darwinModules", .kind = OUTPUT_OTHER},
    {"flakeModule", .kind = OUTPUT_OTHER},
    {"flakeModules", .kind = OUTPUT_OTHER},
    {"homeConfigurations", .kind = OUTPUT_OTHER},
    {"homeModules", .kind = OUTPUT_OTHER},
    {"lib", .kind = OUTPUT_OTHER},
};

const struct output_schema *output_schema_find(const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(schemas); i++)
        if (text_equal(name, schemas[i].name))
            return &schemas[i];
    return NULL;
}
