/* What the name of a wheel says about where it runs (PEP 425, PEP 427, PEP 600). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* CPython 3 on x86-64 Linux. */
struct wheel_target {
    unsigned python; /* minor version */
    unsigned glibc;  /* minor version */
    bool free_threaded;
};

/* 0 if the wheel does not fit. Of those that do, pip would choose the one with the highest rank. */
uint64_t wheel_rank(const char *file, struct wheel_target target);

/* The version in the name of a wheel or source archive, for the caller to free; else NULL. */
char *archive_version(const char *file, const char *package);
