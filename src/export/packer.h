/* Writing archives that hold no trace of when, where or by whom, private to this folder. */
#pragma once

#include "store/format/tree.h"
#include "store/util/stream.h"

enum packing {
    PACK_TAR,
    PACK_ZIP,  /* without compression */
    PACK_GZIP, /* no entries: it compresses what goes to packer_sink */
};

struct packer;

bool packer_open(enum packing packing, struct sink *output, struct packer **packer,
                 struct error *error);

struct packed_entry {
    const char *name;
    enum tree_type type;
    mode_t mode;           /* 0 for the type's usual one */
    struct slice contents; /* of a file */
    const char *target;    /* of a link */
};

bool packer_add(struct packer *packer, struct packed_entry entry, struct error *error);
struct sink *packer_sink(struct packer *packer);
bool packer_finish(struct packer *packer, struct error *error);

void packer_free(struct packer **packer);
#define AUTO_PACKER CLEANUP(packer_free) struct packer
