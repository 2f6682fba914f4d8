/* From a logical path to the file that it means. Links are followed here, not by the kernel, since
 * one that leads to /nix/store must arrive in the physical store, and since purity is about where a
 * path ends up. Each name is examined once. */
#include "lang/host/private.h"

#include <errno.h>

#include "store/util/file.h"
#include "store/util/link_walk.h"
#include "store/util/path.h"
#include "store/util/text.h"

/* A link such as ./result points at the physical store. */
static char *logical_target(char *target)
{
    const char *directory = store_directory(host.options.store);
    if (!path_is_within(target, directory))
        return target;
    char *logical = text_format(STORE_DIRECTORY "%s", target + strlen(directory));
    free(target);
    return logical;
}

static bool examine_at(struct place *place, char *physical, struct error *error)
{
    free(place->physical);
    place->physical = physical;
    place_observe(place, OBSERVED_KIND);
    struct stat status;
    if (lstat(physical, &status) != 0)
        return errno == ENOENT || errno == ENOTDIR ||
               error_system(error, "cannot examine '%s'", place->path);
    if (S_ISLNK(status.st_mode)) {
        if (!file_read_link(AT_FDCWD, physical, &place->target, error))
            return false;
        place->target = logical_target(place->target);
    }
    place->kind = file_kind_of(status.st_mode);
    return true;
}

/* An installed Nix may have paths of its own there, such as the nixpkgs that NIX_PATH names. */
static bool examine_store_path(struct place *place, struct error *error)
{
    if ((object_find(symbol_from(place->path)) && !host_flush(error)) ||
        !examine_at(place, store_physical_path(host.options.store, place->path), error) ||
        (place->kind == FILE_MISSING && !examine_at(place, text_copy(place->path), error)))
        return false;
    if (place->kind == FILE_MISSING)
        host_observe(OBSERVED_UNREPEATABLE, place->path);
    return true;
}

/* The place of a path that has been walked through, or of the root. */
static struct place *place_at(const char *path)
{
    struct map_entry *entry = map_insert(&host.places, slice_of(path));
    if (entry->value)
        return entry->value;
    struct place *place = entry->value = NEW(struct place);
    place->path = entry->key;
    place->in_store = text_starts_with(path, STORE_DIRECTORY "/");
    if (path_is_within(STORE_DIRECTORY, path)) {
        bool is_store = text_equal(path, STORE_DIRECTORY);
        place->physical = text_copy(is_store ? store_directory(host.options.store) : path);
        place->kind = FILE_DIRECTORY;
    }
    return place;
}

static bool examine(struct place *place, struct error *error)
{
    AUTO_FREE char *above = path_parent(place->path);
    if (text_equal(above, STORE_DIRECTORY))
        return examine_store_path(place, error);
    const struct place *parent = place_at(above);
    return parent->kind != FILE_DIRECTORY ||
           examine_at(place, path_join(parent->physical, path_base_name(place->path)), error);
}

/* The walk passes anything, so it needs to be told only of links. */
static bool examine_step(struct link_walk *walk, struct error *error)
{
    struct place *place = place_at(walk->path.data);
    /* What is missing may be built later, or its examination may have failed. */
    if (place->kind == FILE_MISSING && !examine(place, error))
        return false;
    if (place->kind == FILE_LINK)
        walk->last = (struct link_step){.type = S_IFLNK, .target = text_copy(place->target)};
    return true;
}

const struct place *place_reach(const char *path, bool follow)
{
    struct link_walk walk = {.keep_last = !follow, .past_missing = true, .examine = examine_step};
    const struct place *place =
        link_walk(&walk, path, &host.error) ? place_at(walk.path.data) : NULL;
    link_walk_free(&walk);
    host_check(place);
    return place;
}

static const struct object *containing_object(const struct place *place)
{
    struct store_path path;
    return store_path_containing(place->path, &path) ? object_find(symbol_from(path.text)) : NULL;
}

static bool is_allowed(const struct place *place)
{
    if (!host_is_pure() || containing_object(place))
        return true;
    VECTOR_EACH (allowed, &host.allowed)
        if (path_is_within(place->path, *allowed))
            return true;
    return false;
}

void host_allow(const char *path)
{
    if (host_is_pure())
        strings_add(&host.allowed, place_reach(path, true)->path);
}

bool host_allows(const char *path, bool follow)
{
    return !host_is_pure() || is_allowed(place_reach(path, follow));
}

const struct place *place_find(const char *path, bool follow)
{
    const struct place *place = place_reach(path, follow);
    if (!is_allowed(place))
        host_refuse(string_format("access to '%s' is forbidden in pure evaluation", place->path),
                    "move it into the project, fetch it by its hash, or pass --impure");
    return place;
}

const struct place *place_require(const char *path, bool follow)
{
    const struct place *place = place_find(path, follow);
    if (place->kind != FILE_MISSING)
        return place;
    host_check_tracked(place->path);
    const struct object *object = containing_object(place);
    host_refuse(string_format("path '%s' does not exist", path),
                object && object->withheld ? HINT_READ_ONLY : NULL);
}

void place_observe(const struct place *place, enum observation_kind kind)
{
    if (!place->in_store)
        host_observe(kind, place->physical);
}
