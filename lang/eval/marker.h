/* Finds what is alive, for the collector. Private to heap.c.
 *
 * Boehm GC's own marker looks up a header of some 300 bytes for every pointer that it follows,
 * which misses the processor's caches once the heap is large. This one needs 40 bytes for each
 * block. The collector still finds the roots, allocates and sweeps. */
#pragma once

/* The collector's numbers for the kinds of object that hold pointers. */
struct marker_kinds {
    int scanned; /* in any word */
    int headed;  /* in the first, and only to an object that holds none */
};

/* Call it once, after the collector has started. */
struct marker_kinds marker_install(void);
