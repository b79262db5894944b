/* How a sweep's caller sets its threads, follows it and stops it. */
#ifndef SP_SEARCH_CONTROL_H
#define SP_SEARCH_CONTROL_H

#include <stdbool.h>

typedef struct {
    int n_threads; /* at least 1 */
    /* May be NULL. Called often, from one thread at a time; returning false ends the sweep with SP_STOPPED.
     */
    bool (*progress)(void *context, double done_frac);
    void *context;
    bool glances;        /* `search all` tries only the usual values of each open axis, with little work */
    bool lists_all_rows; /* even those that do not fit and lie past max_rows */
} sp_sweep_control;

#endif
