#include "engine/calibrate/log_line.h"

#include "model/schema/number.h"

#include <string.h>

/* "[1,0]<stdout>:" from mpirun --tag-output, or " 0: " from srun --label. */
static char *skip_label(char *text)
{
    static const char tag[] = "]<stdout>:";
    char *tag_at = text[0] == '[' ? strstr(text, tag) : NULL;
    if (tag_at)
        return tag_at + strlen(tag);
    char *digits = text + strspn(text, " ");
    char *after = digits + strspn(digits, "0123456789");
    return after > digits && after[0] == ':' && after[1] == ' ' ? after + 1 : text;
}

bool sp_next_log_line(const char **at, sp_log_line *line)
{
    if (!**at)
        return false;
    const size_t length = strcspn(*at, "\r\n");
    const size_t kept = length < SP_LINE_SIZE ? length : SP_LINE_SIZE - 1;
    memcpy(line->text, *at, kept);
    line->text[kept] = '\0';
    *at += length;
    *at += **at == '\r';
    *at += **at == '\n';

    static const char gaps[] = " \t#|";
    line->number++;
    line->count = 0;
    char *word = skip_label(line->text);
    for (word += strspn(word, gaps); *word && line->count < SP_MAX_LINE_WORDS; word += strspn(word, gaps)) {
        line->words[line->count++] = word;
        word += strcspn(word, gaps);
        if (*word)
            *word++ = '\0';
    }
    return true;
}

const char *sp_log_word(const sp_log_line *line, int index)
{
    return index >= 0 && index < line->count ? line->words[index] : "";
}

int sp_find_log_word(const sp_log_line *line, const char *start)
{
    for (int i = 0; i < line->count; i++)
        if (strncmp(line->words[i], start, strlen(start)) == 0)
            return i;
    return -1;
}

bool sp_log_number(const sp_log_line *line, int index, double *number)
{
    const char *word = sp_log_word(line, index);
    sp_error unused;
    return *word && !word[strspn(word, "0123456789.eE+-")] &&
           sp_number_parse(word, SP_TYPED, SP_PLAIN_NUMBER, number, &unused) == SP_OK;
}
