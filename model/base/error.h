/* Errors and notes. The caller owns both structs, so reporting cannot fail. */
#ifndef SP_MODEL_BASE_ERROR_H
#define SP_MODEL_BASE_ERROR_H

#include "model/base/format.h"

typedef enum { SP_OK, SP_BAD_INPUT, SP_IO, SP_NO_MEMORY, SP_STOPPED } sp_status;

enum { SP_MESSAGE_SIZE = 1024, SP_NOTE_SIZE = 512, SP_MAX_NOTES = 32 };

/* Reads outside in: "jobs.csv:7: layers: must be a whole number from 1 to 4096, got 61.5". */
typedef struct {
    char message[SP_MESSAGE_SIZE];
} sp_error;

/* Formats are those of sp_format. */
void sp_error_set(sp_error *err, const char *format, ...) SP_PRINTF(2, 3);

/* Puts a place (a file, a line, a key) and ": " before the message. */
void sp_error_prefix(sp_error *err, const char *format, ...) SP_PRINTF(2, 3);

/* Set the message and yield the status. Macros, so that static analysis sees which status comes back. */
#define SP_FAIL(err, status, ...) (sp_error_set((err), __VA_ARGS__), (status))
#define SP_REFUSE(err, ...) SP_FAIL((err), SP_BAD_INPUT, __VA_ARGS__)
#define SP_OUT_OF_MEMORY(err) SP_FAIL((err), SP_NO_MEMORY, "out of memory")

/* Returns from the calling function on failure. Only for functions that hold no resource. */
#define SP_TRY(call)                                                                                         \
    do {                                                                                                     \
        const sp_status tried = (call);                                                                      \
        if (tried != SP_OK)                                                                                  \
            return tried;                                                                                    \
    } while (0)

typedef enum { SP_WARNING, SP_ASSUMPTION } sp_note_kind;

/* What a user should know about a run that went ahead. Starts as all zeros. */
typedef struct {
    int count;
    struct {
        sp_note_kind kind;
        char text[SP_NOTE_SIZE];
    } items[SP_MAX_NOTES];
} sp_notes;

/* Adds a note unless the same one is there. notes may be NULL. The last slot says when some were left out. */
void sp_note(sp_notes *notes, sp_note_kind kind, const char *format, ...) SP_PRINTF(3, 4);

#endif
