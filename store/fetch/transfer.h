/* One HTTP exchange on one libcurl handle, through all of its attempts. For http.c only. */
#pragma once

#include "store/fetch/http.h"
#include "store/fetch/libcurl.h"

/* What the server has said in the current attempt. */
struct http_answer {
    struct buffer entity_tag;
    struct buffer modified; /* Last-Modified */
    struct buffer date;
    struct buffer retry_after;
    struct buffer held; /* the start of a body that is not the file, such as a refusal's */
    uint64_t position;  /* in the whole file, of the next byte to arrive */
    uint64_t total;     /* the size of the whole file, or 0 */
    bool has_range;
    bool is_encoded;
    bool accepted; /* its body belongs in the sink */
};

struct transfer {
    struct http_exchange *exchange; /* NULL while the slot is free */
    const struct fetch_settings *settings;
    const char *netrc; /* the file for libcurl to read, or NULL */
    CURL *handle;      /* outlives the exchange */
    struct curl_slist *headers;
    struct http_answer answer;
    char *validator;              /* identifies the version of the file that `delivered` counts */
    uint64_t total;               /* that version's size, if any answer has told it; else 0 */
    uint64_t delivered;           /* bytes given to the sink, over all attempts */
    uint64_t delivered_before;    /* the same, when this attempt began */
    uint64_t sent;                /* bytes of the request's body, in this attempt */
    unsigned failures;            /* attempts in a row that gained nothing */
    uint64_t waited;              /* seconds of pauses that the server asked for, meanwhile */
    _Atomic int64_t *quiet_until; /* the client warns of no other retry before then */
    int64_t *batch_resumes_at;    /* no request of the batch starts before then */
    bool encoding_unknown;        /* so take the bytes as they come */
    bool ranges_refused;          /* so start from the beginning, and skip what the sink has */
    int64_t heard_at;             /* when the last byte moved, in clock_milliseconds */
    int64_t resume_at;            /* when the next attempt is due; 0 while one runs */
    struct error fatal;           /* from a callback; no further attempt can fix it */
    char curl_message[CURL_ERROR_SIZE];
};

/* Sets `handle` up for the next attempt. */
bool transfer_prepare(struct transfer *transfer, struct error *error);

/* Of the current attempt's answer; 0 if there is none yet. */
long transfer_status(const struct transfer *transfer);

/* When the running attempt counts as stalled, in clock_milliseconds. */
int64_t transfer_deadline(const struct transfer *transfer);

/* Judges an attempt that has ended. Success with `resume_at` set asks for another. */
bool transfer_conclude(struct transfer *transfer, CURLcode result, struct reporter *reporter,
                       struct error *error);

/* Forgets the exchange, and keeps the handle. */
void transfer_clear(struct transfer *transfer);
