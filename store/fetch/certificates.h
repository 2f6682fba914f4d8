/* Which file names the certificate authorities to trust: one answer for kiln's own downloads, for
 * builders that have the network, and for solvers. */
#pragma once

#include "store/fetch/settings.h"
#include "store/util/error.h"

/* The file that the setting or the usual variables name, as it was typed, or NULL. */
const char *certificates_chosen(const struct fetch_settings *settings);

/* The first that can be read of the files that distributions use, or NULL. */
const char *certificates_of_system(void);

/* Gives a file in the user's cache that holds the chosen authorities, or else the system's, and
 * those of `more`, which is a file or a folder of them. */
bool certificates_combine(const struct fetch_settings *settings, const char *more, char **file,
                          struct error *error);
