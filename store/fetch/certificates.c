#include "store/fetch/certificates.h"

#include <unistd.h>

#include "store/util/file.h"
#include "store/util/path.h"
#include "store/util/user_cache.h"

enum { BUNDLE_LIMIT = 16 << 20 };

const char *certificates_chosen(const struct fetch_settings *settings)
{
    static const char *const variables[] = {"NIX_SSL_CERT_FILE", "SSL_CERT_FILE", "CURL_CA_BUNDLE"};
    const char *file = settings->ssl_cert_file;
    for (size_t i = 0; (!file || !*file) && i < ARRAY_LENGTH(variables); i++)
        file = getenv(variables[i]);
    return file && *file ? file : NULL;
}

const char *certificates_of_system(void)
{
    static const char *const files[] = {"/etc/ssl/certs/ca-certificates.crt",
                                        "/etc/pki/tls/certs/ca-bundle.crt",
                                        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
                                        "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};
    for (size_t i = 0; i < ARRAY_LENGTH(files); i++)
        if (access(files[i], R_OK) == 0)
            return files[i];
    return NULL;
}

static bool append_file(const char *file, struct buffer *bundle, struct error *error)
{
    AUTO_BUFFER contents = {0};
    if (!file_read(AT_FDCWD, file, BUNDLE_LIMIT, &contents, error))
        return false;
    struct slice text = buffer_slice(&contents);
    slice_skip_prefix(&text, "\xef\xbb\xbf");
    if (!strstr(buffer_text(&contents), "-----BEGIN ") || memchr(text.data, '\0', text.length))
        return error_set(error, "'%s' holds no certificate in PEM form", file);
    buffer_format(bundle, "%.*s\n", SLICE_PRINT(text));
    return true;
}

bool certificates_combine(const struct fetch_settings *settings, const char *more, char **file,
                          struct error *error)
{
    AUTO_BUFFER bundle = {0};
    AUTO_STRINGS names = {0};
    AUTO_ERROR ignored = {0};
    const char *usual = certificates_chosen(settings) ?: certificates_of_system();
    if ((usual && !append_file(usual, &bundle, error)) ||
        (!directory_list(AT_FDCWD, more, &names, &ignored) && !append_file(more, &bundle, error)))
        return false;
    VECTOR_EACH (name, &names) {
        AUTO_FREE char *path = path_join(more, *name);
        append_file(path, &bundle, &ignored);
    }
    return user_cache_path("certificates", buffer_text(&bundle), file, error) &&
           (file_exists(AT_FDCWD, *file) ||
            file_replace(AT_FDCWD, *file, buffer_slice(&bundle), 0600, true, error));
}
