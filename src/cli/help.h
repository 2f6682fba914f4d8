/* The `--help` pages, printed from the tables of commands and flags. */
#pragma once

#include "src/cli/command.h"

/* Lists the commands of one family, or all of them if it is NULL. */
void help_print_commands(const char *family);

void help_print_command(const struct command *command);
void help_print_settings(void);

/* What the manual page shares with them. The two results are the caller's to free. */
char *help_flag_usage(const struct flag *flag);
char *help_flag_meaning(const struct flag *flag);
extern const char help_about_settings[];
