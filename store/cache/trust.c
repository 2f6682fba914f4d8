#include "store/cache/trust.h"

#include "store/format/content_address.h"
#include "store/local/add.h"
#include "store/util/text.h"

bool trust_load(const struct cache_settings *settings, struct trust *trust, struct error *error)
{
    if (settings->require_signatures && settings->signatures_needed == 0) {
        error_set(error, "signatures-needed must be at least 1");
        return error_hint(error, "to accept unsigned paths, pass --no-require-sigs");
    }
    trust->needed = settings->require_signatures ? settings->signatures_needed : 0;
    for (size_t i = 0; i < settings->trusted_public_keys.count; i++) {
        struct public_key key;
        if (!public_key_parse(slice_of(settings->trusted_public_keys.items[i]), &key, error))
            return error_context(error, "in entry %zu of trusted-public-keys", i + 1);
        VECTOR_PUSH(&trust->keys, key);
    }
    VECTOR_EACH (file, &settings->secret_key_files) {
        AUTO_ERROR unreadable = {0};
        struct secret_key key;
        if (secret_key_read(*file, &key, &unreadable))
            VECTOR_PUSH(&trust->keys, key.public);
    }
    return true;
}

static bool address_of(const struct path_info *info, struct content_address *address)
{
    AUTO_ERROR unknown = {0};
    return info->content_address &&
           content_address_parse(slice_of(info->content_address), address, &unknown);
}

/* A path that mentions itself never passes: its address is not a plain hash of its contents. */
bool trust_is_self_certifying(const struct path_info *info)
{
    AUTO_ERROR impossible = {0};
    struct content_address address;
    struct store_path path;
    struct content_references references = {(const char *const *)info->references.items,
                                            info->references.count, false};
    return address_of(info, &address) &&
           content_address_path(&address, store_path_name(info->path), references, &path,
                                &impossible) &&
           text_equal(path.text, info->path);
}

bool trust_check_contents(const struct path_info *info, const char *tree, struct error *error)
{
    struct content_address address;
    if (!address_of(info, &address))
        return error_set(error, "it has no content address");
    struct hash actual;
    if (!store_tree_hash(tree, &info->nar_hash, &address, &actual, error))
        return false;
    return hash_equal(&actual, &address.hash) ||
           error_set(error, "its contents have the hash %s, but its path stands for %s",
                     hash_text(&actual, HASH_SRI).text, hash_text(&address.hash, HASH_SRI).text);
}

/* What the signatures of one path amount to. */
struct signature_tally {
    VECTOR(const struct public_key *) vouching; /* different keys, whatever they are called */
    struct strings good, wrong, unknown;        /* the names on the signatures */
};

static void tally_free(struct signature_tally *tally)
{
    free(tally->vouching.items);
    strings_free(&tally->good);
    strings_free(&tally->wrong);
    strings_free(&tally->unknown);
}

static void count_signature(const struct trust *trust, const char *message, const char *signature,
                            struct signature_tally *tally)
{
    struct strings *verdict = &tally->unknown;
    VECTOR_EACH (key, &trust->keys) {
        if (!public_key_is_named_by(key, signature))
            continue;
        verdict = &tally->wrong;
        if (!public_key_verify(key, message, signature))
            continue;
        VECTOR_EACH (counted, &tally->vouching) {
            if (memcmp((*counted)->bytes, key->bytes, sizeof key->bytes) == 0)
                return;
        }
        VECTOR_PUSH(&tally->vouching, key);
        verdict = &tally->good;
        break;
    }
    strings_add_slice(verdict, (struct slice){signature, strcspn(signature, ":")});
}

static void describe(struct strings *clauses, const char *before, const struct strings *names,
                     const char *after)
{
    AUTO_FREE char *list = strings_join(names, "', '");
    if (names->count)
        strings_add_owned(clauses, text_format("%s'%s'%s", before, list, after));
}

bool trust_accepts(const struct trust *trust, const struct path_info *info, struct error *reason)
{
    if (trust->needed == 0 || trust_is_self_certifying(info))
        return true;
    if (info->signatures.count == 0)
        return error_set(reason, "it is not signed%s",
                         info->unsandboxed ? ", having been built without the sandbox" : "");

    AUTO_FREE char *message = path_info_fingerprint(info);
    CLEANUP(tally_free) struct signature_tally tally = {0};
    VECTOR_EACH (signature, &info->signatures) {
        count_signature(trust, message, *signature, &tally);
        if (tally.vouching.count >= trust->needed)
            return true;
    }
    AUTO_STRINGS clauses = {0};
    AUTO_FREE char *short_of = text_format(", but %u different keys are needed", trust->needed);
    describe(&clauses, "it is vouched for by ", &tally.good, short_of);
    describe(&clauses, "it bears a wrong signature by ", &tally.wrong,
             ": it was altered, or the trusted key of that name is another");
    describe(&clauses, "it is signed by ", &tally.unknown, ", not among the trusted-public-keys");
    AUTO_FREE char *text = strings_join(&clauses, "; ");
    return error_set(reason, "%s", text);
}

void trust_free(struct trust *trust)
{
    free(TAKE(trust->keys).items);
}
