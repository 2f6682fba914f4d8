/* What is known of a store path, apart from its contents. */
#pragma once

#include "store/util/hash.h"
#include "store/util/strings.h"

/* What a builder ran in. It is not known of downloads, of what needed no builder, and of what the
 * first release built. */
enum sandbox_kind { SANDBOX_KIND_UNKNOWN, SANDBOX_KIND_NAMESPACES, SANDBOX_KIND_TRACED };

/* It owns everything that it points to. `{0}` is empty. */
struct path_info {
    char *path;
    struct hash nar_hash; /* SHA-256 */
    uint64_t nar_size;
    struct strings references; /* a set, which may hold `path` itself */
    char *deriver;             /* the .drv that built it, or NULL */
    char *content_address;     /* as in a narinfo ("fixed:r:sha256:..."), or NULL */
    struct strings signatures; /* a set of "KEY-NAME:BASE64" */
    int64_t registration_time; /* seconds since 1970; the store fills in 0 */
    bool built_here;           /* by this store, which therefore trusts it unsigned */
    bool unsandboxed; /* built with no sandbox, or in one that the kernel did not enforce */
    enum sandbox_kind sandbox;
    bool reproduced; /* a second build gave the same bits */
};

/* The text that a signature covers, for the caller to free. */
char *path_info_fingerprint(const struct path_info *info);

void path_info_free(struct path_info *info);
#define AUTO_PATH_INFO CLEANUP(path_info_free) struct path_info

/* A vector that owns its items. */
struct path_infos {
    struct path_info *items;
    size_t count;
    size_t capacity;
};

/* Orders them so that references come before their referrers, and otherwise by path. No path
 * may be there twice. */
void path_infos_sort(struct path_infos *infos);
void path_infos_order(const struct path_info **infos, size_t count);

void path_infos_free(struct path_infos *infos);
#define AUTO_PATH_INFOS CLEANUP(path_infos_free) struct path_infos
