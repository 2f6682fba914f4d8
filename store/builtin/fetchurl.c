/* builtin:fetchurl, with the attributes that Nix's <nix/fetchurl.nix> gives it. */
#include "store/builtin/fetchurl.h"

#include "store/fetch/fetcher.h"
#include "store/format/nar.h"
#include "store/util/compression.h"
#include "store/util/file.h"
#include "store/util/interrupt.h"
#include "store/util/text.h"

static bool is_set(const struct builtin_job *job, const char *name)
{
    return text_equal(builtin_attribute(job, name) ?: "", "1");
}

/* For this builder, "unpack" means a NAR. */
static bool fetch_nar(const struct builtin_job *job, const char *url, struct error *error)
{
    AUTO_NAR_UNPACKER *unpacker = nar_unpacker_new(job->directory, job->entry);
    AUTO_CODEC *codec = NULL;
    return codec_decompressor(text_ends_with(url, ".xz") ? COMPRESSION_XZ : COMPRESSION_NONE,
                              nar_unpacker_sink(unpacker), &codec, error) &&
           fetch_url(job->fetcher, url, codec_sink(codec), error) && codec_finish(codec, error) &&
           nar_unpacker_finish(unpacker, error);
}

static bool make_executable(const struct builtin_job *job, struct error *error)
{
    struct stat status;
    if (fstatat(job->directory, job->entry, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        (S_ISREG(status.st_mode) && fchmodat(job->directory, job->entry, 0755, 0) != 0))
        return error_system(error, "cannot make '%s' executable", job->output_path);
    return true;
}

static bool fetch_one(const struct builtin_job *job, const char *url, struct hasher *hasher,
                      struct error *error)
{
    if (hasher) {
        *hasher = hasher_start(hasher->algorithm);
        return fetch_to_file(job->fetcher, url, job->directory, job->entry, &hasher->sink, error);
    }
    bool fetched = is_set(job, "unpack")
                       ? fetch_nar(job, url, error)
                       : fetch_to_file(job->fetcher, url, job->directory, job->entry, NULL, error);
    return fetched && (!is_set(job, "executable") || make_executable(job, error));
}

/* `hasher` may be NULL. */
static bool fetch_any(const struct builtin_job *job, struct hasher *hasher, struct error *error)
{
    /* `urls` is a list, which arrives as words; it usually repeats `url`, spaces and all. */
    const char *first = builtin_attribute(job, "url") ?: "";
    const char *others = builtin_attribute(job, "urls") ?: "";
    AUTO_STRINGS urls = {0};
    if (*first)
        strings_add(&urls, first);
    struct slice rest = text_equal(first, others) ? SLICE("") : slice_of(others), word;
    while (slice_next_word(&rest, &word)) {
        if (!slice_is(word, first))
            strings_add_slice(&urls, word);
    }
    if (urls.count == 0)
        return error_set(error, "builtin:fetchurl needs the attribute 'url'");

    for (char **url = urls.items;; url++) {
        if (fetch_one(job, *url, hasher, error))
            return true;
        if (!url[1] || interrupt_is_requested())
            return false;
        report(job->reporter, REPORT_WARNING, "%s; trying the next URL", error->message);
        error_clear(error);
        if (!tree_remove(job->directory, job->entry, error))
            return false;
    }
}

static bool run(const struct builtin_job *job, struct error *error)
{
    return fetch_any(job, NULL, error);
}

bool fetchurl_checked(const struct builtin_job *job, const struct derivation_attrs *download,
                      const char *entry, struct error *error)
{
    const struct hash *pinned = &download->derivation.fixed.hash;
    struct hasher hasher = hasher_start(pinned->algorithm);
    struct builtin_job inner = *job;
    inner.attrs = download;
    inner.entry = entry;
    if (!fetch_any(&inner, &hasher, error))
        return false;
    struct hash actual = hasher_finish(&hasher);
    if (hash_equal(&actual, pinned))
        return true;
    error_set(error, "hash mismatch in '%s':\n  expected: %s\n    actual: %s",
              download->derivation.name, hash_text(pinned, HASH_SRI).text,
              hash_text(&actual, HASH_SRI).text);
    error->exit_status = BUILTIN_HASH_MISMATCH;
    return error_hint(error,
                      "nothing was stored; if the new contents are right, pin the actual hash");
}

const struct builtin_builder builtin_fetchurl = {
    .name = "builtin:fetchurl",
    .downloads = true,
    .run = run,
};
