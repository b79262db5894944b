#include "engine/analyse/jobs.h"

#include "engine/io/text_map.h"
#include "search/heap.h"

#include <string.h>

static sp_status load_batch(const sp_read_options *options, sp_job_list *list, sp_error *err)
{
    list->is_batch = true;
    SP_TRY(sp_batch_index_load(list->path, options, &list->index, err));
    if (list->index.n_shards > 0)
        return SP_REFUSE(err, "%s: is one shard of a batch; merge the shards first", list->path);
    return SP_OK;
}

static sp_status list_one_job(const sp_record *record, sp_job_list *list, sp_error *err)
{
    if (*sp_inputs_text(&record->inputs, SP_SET_SHARD))
        return SP_REFUSE(err, "%s: is one shard of a sweep; merge the shards first", list->path);
    char stem[SP_PATH_SIZE];
    SP_TRY(sp_path_with_extension(stem, sp_path_name(list->path), "", err));
    sp_job_entry *job = list->index.jobs = sp_alloc(1, sizeof *job);
    if (!job)
        return SP_OUT_OF_MEMORY(err);
    list->index.n_jobs = 1;
    const bool fits = record->sweep.counts.fitting > record->sweep.counts.filtered;
    job->status = fits ? SP_JOB_OK : SP_JOB_NO_FIT;
    job->is_named = true;
    job->csv_hash = record->csv_hash;
    const char *name = sp_inputs_text(&record->inputs, SP_SET_NAME);
    const char *no_fit =
        record->sweep.counts.fitting > 0 ? "no plan that fits meets require" : "nothing fits";
    return sp_job_entry_set_texts(job, *name ? name : stem, fits ? "" : no_fit, sp_path_name(list->path),
                                  err);
}

static sp_status load_csv(const sp_read_options *options, sp_job_list *list, sp_error *err)
{
    sp_stored *stored;
    SP_TRY(sp_stored_load(list->path, options, &stored, err));
    const sp_status status = list_one_job(&stored->record, list, err);
    sp_stored_free(stored);
    return status;
}

sp_status sp_job_list_load(const char *path, const sp_read_options *options, sp_job_list *list, sp_error *err)
{
    memset(list, 0, sizeof *list);
    char index_path[SP_PATH_SIZE];
    SP_TRY(sp_path_beside(index_path, path, SP_BATCH_INDEX_FILE, err));
    const char *name = sp_path_name(path);
    if (strcmp(name, SP_BATCH_SUMMARY_FILE) == 0 && sp_path_exists(index_path)) {
        SP_TRY(sp_path_beside(list->path, path, name == path ? "." : "", err));
        return load_batch(options, list, err);
    }
    SP_TRY(sp_path_join(list->path, "", path, err));
    return sp_path_is_folder(path) ? load_batch(options, list, err) : load_csv(options, list, err);
}

void sp_job_list_free(sp_job_list *list)
{
    sp_batch_index_free(&list->index);
}

sp_status sp_job_list_open(const sp_job_list *list, const sp_job_entry *job, const sp_read_options *options,
                           sp_stored **stored, sp_error *err)
{
    *stored = NULL;
    if (job->status == SP_JOB_ERROR)
        return SP_OK;
    char path[SP_PATH_SIZE];
    SP_TRY(sp_path_join(path, list->path, job->file, err));
    SP_TRY(sp_stored_load(list->is_batch ? path : list->path, options, stored, err));
    if ((*stored)->record.csv_hash == job->csv_hash)
        return SP_OK;
    sp_stored_free(*stored);
    *stored = NULL;
    return SP_REFUSE(err, "%s: was replaced by another run's result; run it again",
                     list->is_batch ? path : list->path);
}

typedef struct {
    const sp_batch_index *before, *after;
    sp_job_pair *pairs;
    bool *is_paired; /* for each old job */
    /* The old jobs of each key that have no partner yet, as lists of positions counted from 1. */
    sp_text_map first;
    size_t *next;
} pairing;

/* Gives NULL for a job that takes no part. */
typedef const char *key_of_job(const sp_job_entry *job, char out[SP_NOTE_SIZE]);

static const char *whole_name(const sp_job_entry *job, char out[SP_NOTE_SIZE])
{
    *out = '\0';
    return job->name;
}

/* Among jobs that share a name, those with the same result belong together, wherever their rows moved. */
static const char *name_and_result(const sp_job_entry *job, char out[SP_NOTE_SIZE])
{
    sp_format(out, SP_NOTE_SIZE, "%llu", (unsigned long long)sp_text_hash(job->name, job->csv_hash));
    return out;
}

/* An edit of a row without a name changes the hash at the end of the one that it was given. */
static const char *name_without_hash(const sp_job_entry *job, char out[SP_NOTE_SIZE])
{
    const char *hyphen = strrchr(job->name, '-');
    if (job->is_named || !hyphen)
        return NULL;
    sp_format(out, SP_NOTE_SIZE, "%.*s", (int)(hyphen - job->name), job->name);
    return out;
}

static bool list_unpaired(pairing *p, key_of_job *key_of)
{
    sp_text_map_free(&p->first);
    for (size_t i = p->before->n_jobs; i-- > 0;) {
        char text[SP_NOTE_SIZE];
        const char *key = p->is_paired[i] ? NULL : key_of(&p->before->jobs[i], text);
        if (!key)
            continue;
        size_t *first = sp_text_map_at(&p->first, key);
        if (!first)
            return false;
        p->next[i] = *first;
        *first = i + 1;
    }
    return true;
}

/* False when out of memory. */
static bool pair_by(pairing *p, key_of_job *key_of)
{
    if (!list_unpaired(p, key_of))
        return false;
    for (size_t i = 0; i < p->after->n_jobs; i++) {
        char text[SP_NOTE_SIZE];
        const char *key = p->pairs[i].before ? NULL : key_of(&p->after->jobs[i], text);
        if (!key || sp_text_map_get(&p->first, key) == 0)
            continue;
        size_t *first = sp_text_map_at(&p->first, key);
        if (!first)
            return false;
        const size_t partner = *first - 1;
        p->pairs[i].before = &p->before->jobs[partner];
        p->is_paired[partner] = true;
        *first = p->next[partner];
    }
    return true;
}

/* False when out of memory. */
static bool mark_shared_names(sp_job_pair *pairs, size_t n_pairs)
{
    sp_text_map uses = {0};
    bool has_room = true;
    for (size_t i = 0; i < n_pairs && has_room; i++) {
        size_t *count = sp_text_map_at(&uses, sp_pair_name(pairs[i]));
        has_room = count != NULL;
        if (has_room)
            ++*count;
    }
    for (size_t i = 0; i < n_pairs && has_room; i++)
        pairs[i].shares_name = sp_text_map_get(&uses, sp_pair_name(pairs[i])) > 1;
    sp_text_map_free(&uses);
    return has_room;
}

static bool pair_all(pairing *p, size_t *n_pairs)
{
    if (!pair_by(p, name_and_result) || !pair_by(p, whole_name) || !pair_by(p, name_without_hash))
        return false;
    for (size_t i = 0; i < p->after->n_jobs; i++)
        p->pairs[(*n_pairs)++].after = &p->after->jobs[i];
    for (size_t i = 0; i < p->before->n_jobs; i++)
        if (!p->is_paired[i])
            p->pairs[(*n_pairs)++].before = &p->before->jobs[i];
    return mark_shared_names(p->pairs, *n_pairs);
}

sp_status sp_pair_jobs(const sp_job_list *before, const sp_job_list *after, sp_job_pair **pairs,
                       size_t *n_pairs, sp_error *err)
{
    const size_t n_before = before->index.n_jobs;
    *n_pairs = 0;
    *pairs = sp_alloc(n_before + after->index.n_jobs, sizeof **pairs);
    if (!*pairs)
        return SP_OUT_OF_MEMORY(err);
    if (!before->is_batch && !after->is_batch) {
        (*pairs)[(*n_pairs)++] = (sp_job_pair){.before = before->index.jobs, .after = after->index.jobs};
        return SP_OK;
    }
    pairing p = {.before = &before->index,
                 .after = &after->index,
                 .pairs = *pairs,
                 .is_paired = sp_alloc(n_before, sizeof(bool)),
                 .next = sp_alloc(n_before, sizeof(size_t))};
    const bool done = p.is_paired && p.next && pair_all(&p, n_pairs);
    sp_text_map_free(&p.first);
    sp_free(p.next);
    sp_free(p.is_paired);
    if (done)
        return SP_OK;
    sp_free(*pairs);
    *pairs = NULL;
    return SP_OUT_OF_MEMORY(err);
}
