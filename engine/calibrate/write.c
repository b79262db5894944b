#include "engine/calibrate/write.h"

#include "engine/input/presets.h"
#include "engine/input/record_settings.h"
#include "engine/io/path.h"

#include <string.h>

enum { PCT_DECIMALS = 2 };

static const char *finding_name(sp_finding finding)
{
    if (finding == SP_DETERMINED)
        return "determined";
    return finding == SP_ENTANGLED ? "adjusted" : "kept";
}

static const char *base_name(const sp_fitted_cluster *cluster)
{
    return cluster->file ? sp_path_name(sp_inputs_text(&cluster->before, SP_SET_CLUSTER))
                         : cluster->preset->name;
}

static bool is_written(const sp_fitted_cluster *cluster, sp_setting_id id)
{
    if (!sp_is_cluster_figure(id) || sp_settings[id].type == SP_TYPE_TEXT)
        return false;
    if (sp_was_fitted(cluster, id) || sp_inputs_stated(&cluster->after, id))
        return true;
    return cluster->after.values[id].origin == SP_FROM_PRESET &&
           !sp_have_same_value(&cluster->after, &cluster->preset_figures, id);
}

static bool is_listed(const char *names, const char *name)
{
    for (const char *at = names; *at; at += *at == ',') {
        const size_t length = strcspn(at, ",");
        if (length == strlen(name) && strncmp(at, name, length) == 0)
            return true;
        at += length;
    }
    return false;
}

/* A guess that the file restates stays a guess, unless the measurements determined it. */
static void put_assumed(sp_json_writer *json, const sp_fitted_cluster *cluster)
{
    char names[SP_VALUE_TEXT_SIZE] = "";
    for (sp_setting_id id = 0; id < SP_N_SETTINGS; id++)
        if (is_written(cluster, id) && cluster->outcomes[id].finding != SP_DETERMINED &&
            is_listed(sp_inputs_text(&cluster->before, SP_SET_ASSUMED), sp_settings[id].name))
            sp_append(names, sizeof names, "%s%s", *names ? "," : "", sp_settings[id].name);
    if (*names)
        sp_json_put_string(json, "assumed", names);
}

static void describe_fit(const sp_calibration *c, sp_setting_id id, char *out, size_t size)
{
    const sp_outcome *outcome = &c->cluster.outcomes[id];
    if (outcome->evidence == SP_BY_RUNS)
        sp_format(out, size, "From the runs in %s", sp_path_name(sp_csv_path(c->runs.table.csv)));
    else
        sp_format(out, size, "From the logs");
    if (outcome->evidence == SP_BY_LOGS && sp_settings[id].group == SP_GROUP_CLUSTER)
        sp_append(out, size, ", as the rate reached over a bandwidth_util of %g",
                  sp_inputs_number(&c->cluster.after, SP_SET_BANDWIDTH_UTIL));
    sp_append(out, size, "; was %g", sp_inputs_number(&c->cluster.before, id));
    if (outcome->remark)
        sp_append(out, size, "; %s", outcome->remark);
}

static void put_source(sp_json_writer *json, const sp_calibration *c, sp_setting_id id)
{
    const sp_fitted_cluster *cluster = &c->cluster;
    const char *name = sp_settings[id].name;
    const cJSON *inherited =
        cJSON_GetObjectItemCaseSensitive(cJSON_GetObjectItemCaseSensitive(cluster->file, "sources"), name);
    char text[SP_MESSAGE_SIZE];
    if (sp_was_fitted(cluster, id))
        describe_fit(c, id, text, sizeof text);
    else if (cluster->after.values[id].origin == SP_FROM_ROW)
        sp_format(text, sizeof text, "Stated by the runs in %s",
                  sp_path_name(sp_csv_path(c->runs.table.csv)));
    else if (sp_inputs_stated(&cluster->after, id))
        sp_format(text, sizeof text, "Given to calibrate");
    else if (cJSON_IsString(inherited))
        sp_format(text, sizeof text, "%s", inherited->valuestring);
    else
        sp_format(text, sizeof text, "As in %s", base_name(cluster));
    sp_json_put_string(json, name, text);
}

static void put_medians(sp_json_writer *json, const char *key, const sp_median_errors *errors,
                        bool was_held_out)
{
    if (errors->count == 0)
        return;
    sp_json_begin_object(json, key);
    sp_json_one_line(json);
    sp_json_put_integer(json, "count", (long long)errors->count);
    sp_json_put_fixed(json, "before_pct", errors->before_pct, PCT_DECIMALS);
    sp_json_put_fixed(json, "after_pct", errors->after_pct, PCT_DECIMALS);
    if (was_held_out)
        sp_json_put_fixed(json, "held_out_pct", errors->held_out_pct, PCT_DECIMALS);
    sp_json_end_object(json);
}

static void put_summary(sp_json_writer *json, const sp_calibration *c)
{
    sp_json_put_string(json, "base", base_name(&c->cluster));
    sp_json_begin_object(json, "median_error");
    put_medians(json, "time_us", &c->log_errors, false);
    for (sp_measure measure = 0; measure < SP_N_MEASURES; measure++)
        put_medians(json, sp_measure_name(measure), &c->run_errors[measure], true);
    sp_json_end_object(json);
    sp_json_begin_array(json, "not_determined");
    sp_json_one_line(json);
    for (sp_setting_id id = 0; id < SP_N_SETTINGS; id++)
        if (c->cluster.outcomes[id].finding == SP_UNFELT || c->cluster.outcomes[id].finding == SP_ENTANGLED)
            sp_json_put_string(json, NULL, sp_settings[id].name);
    sp_json_end_array(json);
}

static void put_setup(sp_json_writer *json, const char *path, const sp_benchmark *benchmark)
{
    sp_json_put_string(json, "path", path);
    sp_json_put_integer(json, "line", (long long)benchmark->line);
    sp_json_put_string(json, "collective", sp_collective_name(benchmark->setup.collective));
    sp_json_put_integer(json, "ranks", benchmark->setup.ranks);
    sp_json_put_integer(json, "ranks_per_node", benchmark->setup.ranks_per_node);
}

static void put_calibration(sp_json_writer *json, const sp_calibration *c)
{
    sp_json_begin_object(json, "calibration");
    put_summary(json, c);
    if (c->logs.n_benchmarks > 0) {
        sp_json_begin_array(json, "logs");
        for (size_t i = 0; i < c->logs.n_benchmarks; i++) {
            sp_json_begin_object(json, NULL);
            sp_json_one_line(json);
            put_setup(json, sp_path_name(c->logs.benchmarks[i].path), &c->logs.benchmarks[i]);
            sp_json_end_object(json);
        }
        sp_json_end_array(json);
    }
    sp_json_end_object(json);
}

void sp_write_cluster_file(sp_sink *sink, const sp_calibration *calibration)
{
    const sp_fitted_cluster *cluster = &calibration->cluster;
    sp_json_writer json = {.sink = sink};
    char description[SP_MESSAGE_SIZE];
    sp_format(description, sizeof description, "%s, calibrated", base_name(cluster));
    sp_json_begin_object(&json, NULL);
    sp_json_put_format(&json, SP_CLUSTER_FORMAT, SP_CLUSTER_FORMAT_VERSION);
    sp_json_put_string(&json, "description", description);
    if (cluster->preset)
        sp_json_put_string(&json, "cluster", cluster->preset->name);
    for (sp_setting_id id = 0; id < SP_N_SETTINGS; id++)
        if (is_written(cluster, id))
            sp_json_put_setting(&json, &cluster->after, id);
    put_assumed(&json, cluster);
    sp_json_begin_object(&json, "sources");
    for (sp_setting_id id = 0; id < SP_N_SETTINGS; id++)
        if (is_written(cluster, id))
            put_source(&json, calibration, id);
    sp_json_end_object(&json);
    put_calibration(&json, calibration);
    sp_json_end_object(&json);
}

static void put_figures(sp_json_writer *json, const sp_fitted_cluster *cluster)
{
    sp_json_begin_object(json, "figures");
    for (sp_setting_id id = 0; id < SP_N_SETTINGS; id++) {
        const sp_outcome *outcome = &cluster->outcomes[id];
        if (outcome->finding == SP_NOT_TRIED)
            continue;
        sp_json_begin_object(json, sp_settings[id].name);
        sp_json_one_line(json);
        sp_json_put_number(json, "before", sp_inputs_number(&cluster->before, id));
        sp_json_put_number(json, "after", sp_inputs_number(&cluster->after, id));
        sp_json_put_string(json, "finding", finding_name(outcome->finding));
        sp_json_put_string(json, "remark", outcome->remark ? outcome->remark : "");
        sp_json_end_object(json);
    }
    sp_json_end_object(json);
}

static void put_comparison(sp_json_writer *json, const char *key, const sp_comparison *one, double scale)
{
    enum { DECIMALS = 6 };
    if (one->measured == 0)
        return;
    sp_json_begin_object(json, key);
    sp_json_put_fixed(json, "measured", one->measured * scale, DECIMALS);
    sp_json_put_fixed(json, "before", one->before * scale, DECIMALS);
    sp_json_put_fixed(json, "after", one->after * scale, DECIMALS);
    sp_json_put_fixed(json, "before_pct", sp_error_pct(one->before, one->measured), PCT_DECIMALS);
    sp_json_put_fixed(json, "after_pct", sp_error_pct(one->after, one->measured), PCT_DECIMALS);
    if (one->held_out > 0)
        sp_json_put_fixed(json, "held_out_pct", sp_error_pct(one->held_out, one->measured), PCT_DECIMALS);
    sp_json_end_object(json);
}

static void put_runs(sp_json_writer *json, const sp_runs *runs)
{
    sp_json_begin_array(json, "runs");
    for (size_t i = 0; i < runs->count; i++) {
        sp_json_begin_object(json, NULL);
        sp_json_one_line(json);
        sp_json_put_integer(json, "line", (long long)runs->items[i].line);
        sp_json_put_string(json, "name", runs->items[i].name);
        for (sp_measure measure = 0; measure < SP_N_MEASURES; measure++)
            put_comparison(json, sp_measure_name(measure), &runs->items[i].compared[measure], 1);
        sp_json_end_object(json);
    }
    sp_json_end_array(json);
}

static void put_logs(sp_json_writer *json, const sp_calibration *c)
{
    sp_json_begin_array(json, "logs");
    for (size_t i = 0; i < c->logs.n_benchmarks; i++) {
        const sp_benchmark *benchmark = &c->logs.benchmarks[i];
        sp_json_begin_object(json, NULL);
        put_setup(json, benchmark->path, benchmark);
        sp_json_begin_array(json, "timings");
        for (size_t at = benchmark->first; at < benchmark->first + benchmark->count; at++) {
            sp_json_begin_object(json, NULL);
            sp_json_one_line(json);
            sp_json_put_integer(json, "line", (long long)c->logs.timings[at].line);
            sp_json_put_integer(json, "bytes", (long long)c->logs.timings[at].bytes);
            put_comparison(json, "time_us", &c->timings_s[at], 1e6);
            sp_json_end_object(json);
        }
        sp_json_end_array(json);
        sp_json_end_object(json);
    }
    sp_json_end_array(json);
}

void sp_write_calibration_json(sp_sink *sink, const sp_calibration *calibration, const sp_notes *notes)
{
    sp_json_writer json = {.sink = sink};
    sp_json_begin_object(&json, NULL);
    sp_json_put_format(&json, "shardplan-calibration", 1);
    put_summary(&json, calibration);
    put_figures(&json, &calibration->cluster);
    put_runs(&json, &calibration->runs);
    put_logs(&json, calibration);
    sp_json_begin_array(&json, "warnings");
    for (int i = 0; i < notes->count; i++)
        if (notes->items[i].kind == SP_WARNING)
            sp_json_put_string(&json, NULL, notes->items[i].text);
    sp_json_end_array(&json);
    sp_json_end_object(&json);
}
