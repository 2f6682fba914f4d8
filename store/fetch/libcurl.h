/* The part of libcurl that kiln calls. */
#pragma once

#include <curl/curl.h>

#include "store/util/library.h"

/* curl.h wraps these in macros, which would call the functions directly. */
#undef curl_easy_getinfo
#undef curl_easy_setopt
#undef curl_multi_setopt

/* clang-format off */
#define LIBCURL_FUNCTIONS(F) \
    F(curl_easy_cleanup) F(curl_easy_getinfo) F(curl_easy_init) F(curl_easy_reset) \
    F(curl_easy_setopt) F(curl_easy_strerror) F(curl_global_init) F(curl_multi_add_handle) \
    F(curl_multi_cleanup) F(curl_multi_info_read) F(curl_multi_init) F(curl_multi_perform) \
    F(curl_multi_poll) F(curl_multi_remove_handle) F(curl_multi_setopt) F(curl_multi_strerror) \
    F(curl_getdate) F(curl_slist_append) F(curl_slist_free_all)
/* clang-format on */

LIBRARY_DECLARE(libcurl, LIBCURL_FUNCTIONS);
