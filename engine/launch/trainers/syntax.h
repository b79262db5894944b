/* The two forms in which trainers take options. */
#ifndef SP_ENGINE_LAUNCH_TRAINERS_SYNTAX_H
#define SP_ENGINE_LAUNCH_TRAINERS_SYNTAX_H

#include "engine/io/sink.h"

/* Lines of the bash array `trainer`. The format of sp_argument is shell text, never a user's. */
void sp_begin_arguments(sp_sink *script);
void sp_argument(sp_sink *script, const char *format, ...) SP_PRINTF(2, 3);
void sp_text_argument(sp_sink *script, const char *flag, const char *text);
void sp_end_arguments(sp_sink *script);

/* YAML from dotted paths ("train.optimizer.type"). Start with `sp_yaml yaml = {.sink = sink};`, and write the
 * keys of one section together. Paths are borrowed. */
typedef struct {
    sp_sink *sink;
    const char *last_path;
} sp_yaml;

void sp_yaml_integer(sp_yaml *yaml, const char *path, long long value);
void sp_yaml_bool(sp_yaml *yaml, const char *path, bool value);
void sp_yaml_text(sp_yaml *yaml, const char *path, const char *text);

/* The items that are not NULL. */
void sp_yaml_list(sp_yaml *yaml, const char *path, const char *const *items, size_t count);

#define SP_YAML_LIST(yaml, path, ...)                                                                        \
    sp_yaml_list((yaml), (path), (const char *const[]){__VA_ARGS__},                                         \
                 sizeof((const char *const[]){__VA_ARGS__}) / sizeof(const char *))

#endif
