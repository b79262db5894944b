/* One line of a benchmark's log, cut into words. */
#ifndef SP_ENGINE_CALIBRATE_LOG_LINE_H
#define SP_ENGINE_CALIBRATE_LOG_LINE_H

#include <stdbool.h>
#include <stddef.h>

enum { SP_MAX_LINE_WORDS = 40, SP_LINE_SIZE = 1024 };

/* Start with all zeros. */
typedef struct {
    size_t number; /* from 1 */
    int count;
    const char *words[SP_MAX_LINE_WORDS];
    char text[SP_LINE_SIZE];
} sp_log_line;

/* Reads the line at *at and steps over it; false at the end of the text. Spaces, '#' and '|' part the words.
 * The label that mpirun or srun puts before a line is dropped, and so is what does not fit. */
bool sp_next_log_line(const char **at, sp_log_line *line);

/* The word, or "" when there is none at that index. */
const char *sp_log_word(const sp_log_line *line, int index);

/* The index of the first word that starts with `start`, or -1. */
int sp_find_log_word(const sp_log_line *line, const char *start);

/* Whether the word is a finite number as printf writes one. */
bool sp_log_number(const sp_log_line *line, int index, double *number);

#endif
