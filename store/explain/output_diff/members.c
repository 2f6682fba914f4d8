/* Compares ar, tar and zip archives, and compressed files, member by member. */
#include "store/explain/output_diff/contents.h"
#include "store/explain/output_diff/findings.h"
#include "store/fetch/libarchive.h"
#include "store/util/map.h"
#include "store/util/text.h"

/* Past these an archive is compared as plain bytes. */
enum { LARGEST_UNPACKED = 512 << 20, DEEPEST_NESTING = 4 };

struct member {
    struct timespec modified;
    struct buffer contents;
};

struct member_listing {
    struct map members; /* by name, in the archive's order */
    bool is_stream;     /* a compressed file: one member, whose name means nothing */
    size_t size;        /* of all contents */
};

static void listing_free(struct member_listing *listing)
{
    VECTOR_EACH (entry, &listing->members) {
        buffer_free(&((struct member *)entry->value)->contents);
        free(entry->value);
    }
    map_free(&listing->members);
}

static bool read_member(struct archive *archive, struct archive_entry *header,
                        struct member_listing *listing)
{
    /* ar allows one name twice. */
    const char *given = libarchive.archive_entry_pathname(header);
    const char *name = listing->is_stream || !given ? "" : given;
    AUTO_FREE char *unique = map_has(&listing->members, name)
                                 ? text_format("%s (number %zu)", name, listing->members.count + 1)
                                 : text_copy(name);
    if (map_has(&listing->members, unique))
        return false;
    struct member *member = NEW(struct member);
    member->modified = (struct timespec){libarchive.archive_entry_mtime(header),
                                         libarchive.archive_entry_mtime_nsec(header)};
    map_put(&listing->members, unique, member);

    char chunk[16 * 1024];
    ssize_t length = 0;
    listing->size += sizeof *member + strlen(unique);
    while (listing->size <= LARGEST_UNPACKED &&
           (length = libarchive.archive_read_data(archive, chunk, sizeof chunk)) > 0) {
        buffer_append(&member->contents, chunk, (size_t)length);
        listing->size += (size_t)length;
    }
    return length == 0 && listing->size <= LARGEST_UNPACKED;
}

static bool read_listing(struct slice data, struct member_listing *listing)
{
    AUTO_ARCHIVE *archive = libarchive_tar_reader();
    libarchive.archive_read_support_format_ar(archive);
    libarchive.archive_read_support_format_zip(archive);
    libarchive.archive_read_support_format_raw(archive);

    struct archive_entry *header = NULL;
    int status = libarchive.archive_read_open_memory(archive, data.data, data.length);
    while (status == ARCHIVE_OK || status == ARCHIVE_WARN) {
        status = libarchive.archive_read_next_header(archive, &header);
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            break;
        /* The raw format takes any file, so it counts only behind a decompressor. */
        listing->is_stream = libarchive.archive_format(archive) == ARCHIVE_FORMAT_RAW;
        if ((listing->is_stream && libarchive.archive_filter_count(archive) < 2) ||
            !read_member(archive, header, listing))
            status = ARCHIVE_FATAL;
    }
    return status == ARCHIVE_EOF;
}

static struct strings names_of(const struct member_listing *listing)
{
    struct strings names = {0};
    VECTOR_EACH (entry, &listing->members)
        strings_add(&names, entry->key);
    strings_make_set(&names);
    return names;
}

static void compare_order(struct findings *findings, const struct member_listing *first,
                          const struct member_listing *second)
{
    AUTO_STRINGS ours = names_of(first);
    AUTO_STRINGS theirs = names_of(second);
    size_t before = findings->count;
    names_compare(findings, "member", &ours, &theirs);
    for (size_t i = 0; findings->count == before && i < ours.count; i++) {
        struct slice_pair names = {slice_of(first->members.items[i].key),
                                   slice_of(second->members.items[i].key)};
        if (!slice_equal(names.first, names.second))
            findings_add(findings, CAUSE_ORDER, &names, "has another member in place %zu", i + 1);
    }
}

/* ar's tables of symbols and of long names only mirror the members. */
static bool is_index(const char *name)
{
    return name[0] == '/' && (name[1] == '\0' || name[1] == '/' || text_equal(name, "/SYM64/"));
}

static void compare_times(struct findings *findings, const struct member_listing *first,
                          const struct member_listing *second)
{
    VECTOR_EACH (entry, &first->members) {
        const struct member *ours = entry->value;
        const struct member *theirs = map_get(&second->members, entry->key);
        if (theirs && (ours->modified.tv_sec != theirs->modified.tv_sec ||
                       ours->modified.tv_nsec != theirs->modified.tv_nsec)) {
            bool is_named = !first->is_stream && !is_index(entry->key);
            if (!is_named && first->members.count > 1)
                continue;
            findings_add(findings, CAUSE_ARCHIVE_TIME, NULL, "records another time%s%s",
                         is_named ? " for member " : "", is_named ? entry->key : "");
            return;
        }
    }
}

void contents_compare_archives(struct findings *findings, struct slice_pair contents)
{
    AUTO_ERROR unavailable = {0};
    CLEANUP(listing_free) struct member_listing first = {0};
    CLEANUP(listing_free) struct member_listing second = {0};
    if (findings->depth == DEEPEST_NESTING || !library_load(&libarchive.library, &unavailable) ||
        !read_listing(contents.first, &first) || !read_listing(contents.second, &second))
        return;

    compare_order(findings, &first, &second);
    compare_times(findings, &first, &second);
    findings->depth++;
    VECTOR_EACH (entry, &first.members) {
        const struct member *ours = entry->value;
        const struct member *theirs = map_get(&second.members, entry->key);
        if (!theirs || is_index(entry->key))
            continue;
        size_t mark = first.is_stream ? findings_enter(findings, "once", SLICE("decompressed"))
                                      : findings_enter(findings, "member", slice_of(entry->key));
        contents_compare(findings, (struct slice_pair){buffer_slice(&ours->contents),
                                                       buffer_slice(&theirs->contents)});
        findings_leave(findings, mark);
    }
    findings->depth--;
}
