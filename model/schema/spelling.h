/* Names as people type them: any case, spaces, hyphens or underscores, full-width characters. */
#ifndef SP_MODEL_SCHEMA_SPELLING_H
#define SP_MODEL_SCHEMA_SPELLING_H

#include "model/base/error.h"

#include <stdbool.h>

/* Whether two names are spellings of one: "Seq Len", "seq-len", "seqLen" and "seq_len". A separator counts
 * only between digits, so "llama3-8b" is "llama-3-8b" and "llama-38b" is not. */
bool sp_same_name(const char *a, const char *b);

/* Looks for the name that a mistyped one stands for. Start with {.typed = name} and offer each candidate.
 * `name` stays NULL while none is close enough to suggest. Both texts are borrowed. */
typedef struct {
    const char *typed, *name;
    int distance;
} sp_nearest;

void sp_nearest_offer(sp_nearest *nearest, const char *candidate);

/* Sets the message `unknown KIND "TYPED"; did you mean NAME?` and returns SP_BAD_INPUT. */
sp_status sp_refuse_unknown(const sp_nearest *nearest, const char *kind, sp_error *err);

/* Finds a name, under any spelling, in an array of names or of structs whose first member is the name. An
 * unknown one is refused as by sp_refuse_unknown. */
sp_status sp_name_find(const char *name, const void *table, size_t count, size_t row_size, const char *kind,
                       int *index, sp_error *err);

/* The same without a message: -1 for an unknown name. */
int sp_name_index(const char *name, const void *table, size_t count, size_t row_size);

#define SP_NAME_INDEX(name, table) sp_name_index((name), (table), SP_COUNT_OF(table), sizeof *(table))
#define SP_NAME_FIND(name, table, kind, index, err)                                                          \
    sp_name_find((name), (table), SP_COUNT_OF(table), sizeof *(table), (kind), (index), (err))

#endif
