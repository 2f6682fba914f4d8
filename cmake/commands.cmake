# Generates `all_commands` (src/cli/command.h) from the names of the files in src/commands.
file(GLOB command_files CONFIGURE_DEPENDS src/commands/*.c)
set(declarations "")
set(entries "")
foreach(file ${command_files})
  get_filename_component(name ${file} NAME_WE)
  string(APPEND declarations "extern const struct command command_${name};\n")
  string(APPEND entries "&command_${name}, ")
endforeach()
file(CONFIGURE OUTPUT all_commands.c CONTENT [[
#include "src/cli/command.h"
${declarations}
const struct command *const all_commands[] = {${entries}NULL};
]])
target_sources(kiln_commands PRIVATE ${CMAKE_BINARY_DIR}/all_commands.c)
# Only the command-line parser, in a lower layer, names it.
target_link_options(kiln_commands INTERFACE LINKER:--undefined=all_commands)
