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

/* The old jobs of each name that have no partner yet, as lists of positions counted from 1. */
typedef struct {
    sp_text_map first;
    size_t *next;
    bool *is_paired;
} unpaired_jobs;

static bool list_unpaired(const sp_batch_index *before, unpaired_jobs *unpaired)
{
    for (size_t i = before->n_jobs; i-- > 0;) {
        size_t *first = sp_text_map_at(&unpaired->first, before->jobs[i].name);
        if (!first)
            return false;
        unpaired->next[i] = *first;
        *first = i + 1;
    }
    return true;
}

static bool pair_by_name(const sp_batch_index *before, const sp_batch_index *after, unpaired_jobs *unpaired,
                         sp_job_pair *pairs, size_t *n_pairs)
{
    for (size_t i = 0; i < after->n_jobs; i++) {
        size_t *first = sp_text_map_at(&unpaired->first, after->jobs[i].name);
        if (!first)
            return false;
        pairs[i].after = &after->jobs[i];
        if (*first > 0) {
            const size_t partner = *first - 1;
            pairs[i].before = &before->jobs[partner];
            unpaired->is_paired[partner] = true;
            *first = unpaired->next[partner];
        }
    }
    *n_pairs = after->n_jobs;
    for (size_t i = 0; i < before->n_jobs; i++)
        if (!unpaired->is_paired[i])
            pairs[(*n_pairs)++].before = &before->jobs[i];
    return true;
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
        (*pairs)[(*n_pairs)++] = (sp_job_pair){before->index.jobs, after->index.jobs};
        return SP_OK;
    }
    unpaired_jobs unpaired = {.next = sp_alloc(n_before, sizeof(size_t)),
                              .is_paired = sp_alloc(n_before, sizeof(bool))};
    const bool done = unpaired.next && unpaired.is_paired && list_unpaired(&before->index, &unpaired) &&
                      pair_by_name(&before->index, &after->index, &unpaired, *pairs, n_pairs);
    sp_text_map_free(&unpaired.first);
    sp_free(unpaired.next);
    sp_free(unpaired.is_paired);
    if (done)
        return SP_OK;
    sp_free(*pairs);
    *pairs = NULL;
    return SP_OUT_OF_MEMORY(err);
}
