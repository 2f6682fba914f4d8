#include "store/cache/key.h"

#include <sodium.h>

#include "store/util/encoding.h"
#include "store/util/file.h"
#include "store/util/text.h"

enum { KEY_FILE_LIMIT = 64 * 1024 };

static bool start_library(struct error *error)
{
    return sodium_init() >= 0 || error_set(error, "cannot start libsodium");
}

static bool set_name(struct public_key *key, struct slice name)
{
    if (name.length == 0 || name.length > KEY_NAME_LIMIT)
        return false;
    for (size_t i = 0; i < name.length; i++) {
        if ((unsigned char)name.data[i] <= ' ' || name.data[i] == ':')
            return false;
    }
    memcpy(key->name, name.data, name.length);
    key->name[name.length] = '\0';
    return true;
}

/* Reads a key of either kind into `key->bytes`, and returns its size, or 0. */
static size_t decode(struct slice text, struct secret_key *key)
{
    struct slice name, digits;
    slice_skip_prefix(&text, "\xef\xbb\xbf");
    if (!slice_cut(slice_trim(text), ':', &name, &digits) || !set_name(&key->public, name))
        return 0;
    if (base64_decode(digits, key->bytes, SECRET_KEY_SIZE))
        return SECRET_KEY_SIZE;
    return base64_decode(digits, key->bytes, PUBLIC_KEY_SIZE) ? PUBLIC_KEY_SIZE : 0;
}

static char *encode(const char *name, const uint8_t *bytes, size_t size)
{
    char digits[BASE64_LENGTH(SECRET_KEY_SIZE) + 1];
    base64_encode(bytes, size, digits);
    return text_format("%s:%s", name, digits);
}

bool public_key_parse(struct slice text, struct public_key *key, struct error *error)
{
    struct secret_key decoded = {0};
    size_t size = decode(text, &decoded);
    if (size == SECRET_KEY_SIZE) {
        error_set(error, "'%s' is a secret key, where a public one is needed", decoded.public.name);
        return error_hint(error, "`kiln key convert-secret-to-public` prints its public key");
    }
    if (size == 0)
        return error_set(error, "a public key must be a name, a colon and 44 base-64 characters");
    *key = decoded.public;
    memcpy(key->bytes, decoded.bytes, sizeof key->bytes);
    return start_library(error);
}

bool secret_key_parse(struct slice text, struct secret_key *key, struct error *error)
{
    size_t size = decode(text, key);
    if (size == PUBLIC_KEY_SIZE)
        return error_set(error, "'%s' is a public key, where a secret one is needed",
                         key->public.name);
    if (size == 0 && memchr(text.data, '\0', text.length))
        return error_set(error, "the key is not UTF-8 text; it may have been saved as UTF-16");
    if (size == 0) {
        error_set(error, "a secret key must be a name, a colon and 88 base-64 characters");
        return error_hint(error, "make one with `kiln key generate-secret --key-name NAME`");
    }
    if (!start_library(error))
        return false;
    /* The key is a seed and its public key. Signing with halves that disagree can leak the seed. */
    uint8_t derived[SECRET_KEY_SIZE];
    crypto_sign_seed_keypair(key->public.bytes, derived, key->bytes);
    return sodium_memcmp(derived, key->bytes, sizeof derived) == 0 ||
           error_set(error, "the secret key '%s' is damaged", key->public.name);
}

bool secret_key_read(const char *file, struct secret_key *key, struct error *error)
{
    /* A message about a missing file would print the key that someone gave in its place. */
    if (decode(slice_of(file), key) == SECRET_KEY_SIZE)
        return error_set(error, "give the name of a file that holds the key '%s', not the key",
                         key->public.name);
    AUTO_BUFFER text = {0};
    return file_read(AT_FDCWD, file, KEY_FILE_LIMIT, &text, error) &&
           (secret_key_parse(buffer_slice(&text), key, error) ||
            error_context(error, "in '%s'", file));
}

bool secret_key_generate(const char *name, struct secret_key *key, struct error *error)
{
    if (!set_name(&key->public, slice_of(name)))
        return error_set(error, "a key's name must have 1 to %d bytes, and no colon or space",
                         KEY_NAME_LIMIT);
    if (!start_library(error))
        return false;
    crypto_sign_keypair(key->public.bytes, key->bytes);
    return true;
}

char *public_key_text(const struct public_key *key)
{
    return encode(key->name, key->bytes, sizeof key->bytes);
}

char *secret_key_text(const struct secret_key *key)
{
    return encode(key->public.name, key->bytes, sizeof key->bytes);
}

bool public_key_is_named_by(const struct public_key *key, const char *signature)
{
    return text_starts_with(signature, key->name) && signature[strlen(key->name)] == ':';
}

bool public_key_verify(const struct public_key *key, const char *message, const char *signature)
{
    uint8_t bytes[crypto_sign_BYTES];
    return public_key_is_named_by(key, signature) &&
           base64_decode(slice_of(signature + strlen(key->name) + 1), bytes, sizeof bytes) &&
           crypto_sign_verify_detached(bytes, (const uint8_t *)message, strlen(message),
                                       key->bytes) == 0;
}

bool signer_add_files(struct signer *signer, const struct strings *files, struct error *error)
{
    VECTOR_EACH (file, files) {
        struct secret_key key;
        if (!secret_key_read(*file, &key, error))
            return false;
        VECTOR_PUSH(&signer->keys, key);
    }
    return true;
}

void signer_sign(const struct signer *signer, struct path_info *info, struct reporter *reporter)
{
    if (signer->keys.count && info->unsandboxed && !signer->signs_unsandboxed) {
        report(reporter, REPORT_WARNING,
               "not signing '%s', which was built without %s; --sign-unsandboxed would", info->path,
               info->sandbox == SANDBOX_KIND_TRACED ? "Landlock" : "the sandbox");
        return;
    }
    AUTO_FREE char *message = path_info_fingerprint(info);
    VECTOR_EACH (key, &signer->keys) {
        uint8_t bytes[crypto_sign_BYTES];
        crypto_sign_detached(bytes, NULL, (const uint8_t *)message, strlen(message), key->bytes);
        strings_add_owned(&info->signatures, encode(key->public.name, bytes, sizeof bytes));
    }
    strings_make_set(&info->signatures);
}

void signer_free(struct signer *signer)
{
    VECTOR_EACH (key, &signer->keys)
        sodium_memzero(key, sizeof *key);
    free(TAKE(signer->keys).items);
}
