/* Unpacks a wheel on all cores, with ISA-L's inflate, which is about three times as fast as the
 * zlib behind libarchive. Wheels are zip archives of the plainest sort, and most of what users
 * download. */
#pragma once

#include "store/util/error.h"

/* Writes into the open `directory` through the confined writer. It writes nothing, and clears
 * `unpacked`, unless the file is a zip archive of stored or deflated files and folders, with
 * distinct names in ASCII. What it does not understand is left to unpack_archive, which explains
 * damage. */
bool zip_unpack(const char *path, int directory, bool *unpacked, struct error *error);
