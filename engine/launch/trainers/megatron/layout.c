#include "engine/launch/trainers/megatron/layout.h"

#include "model/mesh/layout.h"
#include "model/trainers/megatron_class.h"

#include <string.h>

typedef struct {
    int count;
    int layers[SP_MAX_SLOTS];
} slots;

static void write_symbols(const sp_job *job, const slots *planned, sp_terms *terms)
{
    sp_sink text = sp_sink_to_memory();
    for (int slot = 0; slot < planned->count; slot++) {
        sp_write_char(&text, slot == 0 ? 'E' : '|');
        if (planned->layers[slot] > 0)
            sp_print(&text, "t*%d", planned->layers[slot]);
    }
    sp_write_repeated(&text, "m", (size_t)job->stack.mtp_layers);
    sp_write_char(&text, 'L');
    sp_term_take(terms, "layout", &text);
}

static void write_hybrid(const sp_stack *stack, const slots *planned, sp_terms *terms)
{
    sp_sink text = sp_sink_to_memory();
    for (int slot = 0, layer = 0; slot < planned->count; slot++) {
        sp_write_text(&text, slot > 0 ? "|" : "");
        for (const int end = layer + planned->layers[slot]; layer < end; layer++)
            for (sp_role role = 0; role < SP_N_ROLES; role++)
                if (sp_layer_block(stack, layer, role))
                    sp_write_char(&text, "*GM-E"[role]);
    }
    sp_term_take(terms, "hybrid", &text);
}

static void write_padded(const slots *planned, int most, sp_terms *terms, sp_built_layers *built)
{
    sp_sink text = sp_sink_to_memory();
    int n_empty = 0;
    if ((long long)planned->count * most > SP_MAX_SYMBOLS)
        sp_term_refuse(terms, "pp_layout", "%d slots of %d layers each are more than %d", planned->count,
                       most, SP_MAX_SYMBOLS);
    else
        built->count = planned->count * most;
    for (int layer = 0; layer < built->count; layer++) {
        built->is_empty[layer] = layer % most >= planned->layers[layer / most];
        if (built->is_empty[layer])
            sp_print(&text, "%s%d", n_empty++ ? "," : "", layer);
    }
    sp_term_take(terms, "empty_layers", &text);
    if (n_empty == 0)
        sp_term_unset(terms, "empty_layers");
}

void sp_layout_to_terms(const sp_launch *launch, bool is_own, sp_terms *terms, sp_built_layers *built)
{
    const sp_job *job = launch->job;
    const sp_frame *frame = &launch->plan.frame;
    slots planned = {.count = sp_slot_count(frame)};
    for (int slot = 0; slot < planned.count; slot++)
        planned.layers[slot] = sp_slot_layers(&launch->slots, slot);
    const int most = sp_most_slot_layers(&launch->slots);
    *built = (sp_built_layers){.count = job->stack.layers};
    const bool is_mindspeed = job->framework == &sp_frameworks[SP_FRAMEWORK_MINDSPEED];
    if (!is_own && sp_is_hybrid(&job->stack)) {
        write_hybrid(&job->stack, &planned, terms);
    } else if (is_mindspeed && (most * planned.count == built->count ||
                                sp_needs_empty_layers(job, frame, &launch->plan.option, &launch->slots))) {
        write_padded(&planned, most, terms, built);
        if (frame->pp_chunks > 1 && frame->pp_schedule == SP_1F1B)
            sp_term_set_whole(terms, "chunk_layers", most);
    } else if (frame->pp > 1) {
        write_symbols(job, &planned, terms);
    }
    sp_term_set_whole(terms, "built_layers", built->count);
}

static void count_symbols(const char *symbols, const char *layer_symbols, slots *read)
{
    read->count = 1;
    for (; *symbols && *symbols != '/' && read->count < SP_MAX_SLOTS; symbols++) {
        read->count += *symbols == '|';
        read->layers[read->count - 1] += strchr(layer_symbols, *symbols) != NULL;
    }
}

/* Slots of one size, but for what the flags say of the first and the last stage. */
static void divide_evenly(sp_terms *terms, int layers, int pp, slots *read)
{
    const int first = sp_term_whole(terms, "first_layers"), last = sp_term_whole(terms, "last_layers");
    const int embedding = sp_term_whole(terms, "counts_embedding"),
              head = sp_term_whole(terms, "counts_head");
    const long long items = (long long)layers + embedding + head - first - last;
    const int others = pp - (first > 0) - (last > 0);
    long long chunks =
        sp_terms_hold(terms, "pp_schedule=dualpipev") ? 2 : sp_term_count(terms, "virtual_stages");
    if (pp > 1 && sp_term_text(terms, "chunk_layers"))
        chunks = items / pp / sp_term_count(terms, "chunk_layers");
    const long long each = others > 0 && chunks > 0 ? items / others / chunks : 0;
    if (chunks < 1 || pp * chunks > SP_MAX_SLOTS || items < 0 || first < 0 || last < 0 ||
        each * others * chunks != items || first % chunks != 0 || last % chunks != 0 ||
        (pp > 1 && sp_term_text(terms, "chunk_layers") && each != sp_term_count(terms, "chunk_layers"))) {
        sp_term_refuse(terms, "built_layers", "%d layers do not divide into %d stages%s", layers, pp,
                       chunks != 1 ? " and their chunks" : "");
        return;
    }
    read->count = (int)(pp * chunks);
    for (int slot = 0; slot < read->count; slot++)
        read->layers[slot] = (int)(first > 0 && slot % pp == 0       ? first / chunks
                                   : last > 0 && slot % pp == pp - 1 ? last / chunks
                                                                     : each);
    read->layers[0] -= embedding;
    read->layers[read->count - 1] -= head;
}

/* Returns the term that decided. */
static const char *read_slots(sp_terms *terms, int layers, int pp, slots *read)
{
    if (sp_term_text(terms, "layout")) {
        char symbols[SP_MAX_SYMBOLS + 1];
        sp_expand_symbols(terms, "layout", "EtmL|", symbols);
        count_symbols(symbols, "t", read);
        return "layout";
    }
    if (sp_term_text(terms, "hybrid") && strchr(sp_term_text(terms, "hybrid"), '|')) {
        count_symbols(sp_term_text(terms, "hybrid"), "*GMD+-E", read);
        return "hybrid";
    }
    if (sp_terms_hold(terms, "stage_layers !empty_layers")) {
        read->count = sp_read_numbers(terms, "stage_layers", read->layers);
        return "stage_layers";
    }
    divide_evenly(terms, layers, pp, read);
    return "built_layers";
}

static int read_built_layers(sp_terms *terms, sp_built_layers *built)
{
    *built = (sp_built_layers){.count = sp_term_whole(terms, "built_layers")};
    if (sp_term_text(terms, "hybrid")) {
        built->count = 0;
        for (const char *at = sp_term_text(terms, "hybrid"); *at && *at != '/'; at++)
            built->count += *at != '|';
    }
    if (built->count < 1 || built->count > SP_MAX_LAYERS) {
        sp_term_refuse(terms, "built_layers", "must be from 1 to %d, got %d", SP_MAX_LAYERS, built->count);
        built->count = 0;
    }
    int empty[SP_MAX_SLOTS], layers = built->count;
    for (int i = sp_read_numbers(terms, "empty_layers", empty) - 1; i >= 0; i--) {
        if (empty[i] >= built->count) {
            sp_term_refuse(terms, "empty_layers", "must be below the %d layers, got %d", built->count,
                           empty[i]);
            break;
        }
        layers -= !built->is_empty[empty[i]];
        built->is_empty[empty[i]] = true;
    }
    return layers;
}

static void set_layout(const slots *read, int layers, sp_terms *terms)
{
    sp_sink text = sp_sink_to_memory();
    bool is_even = true;
    for (int slot = 0, start = 0; slot < read->count; start += read->layers[slot++])
        is_even &= start == sp_even_start(layers, read->count, slot);
    for (int slot = 0, end = 0; !is_even && slot < read->count; slot = end) {
        while (end < read->count && read->layers[end] == read->layers[slot])
            end++;
        sp_print(&text, "%s%d", slot ? "+" : "", read->layers[slot]);
        if (end - slot > 1)
            sp_print(&text, "*%d", end - slot);
    }
    sp_write_text(&text, is_even ? "even" : "");
    sp_term_take(terms, "pp_layout", &text);
}

int sp_layout_from_terms(sp_terms *terms, sp_built_layers *built)
{
    const int layers = read_built_layers(terms, built), pp = sp_term_count(terms, "pp");
    slots read = {0};
    const char *source = read_slots(terms, built->count, pp, &read);
    long long total = 0;
    for (int slot = 0; slot < read.count; slot++)
        total += read.layers[slot];
    if (read.count % pp != 0 || total != built->count || read.layers[0] < 0)
        sp_term_refuse(terms, source, "gives %lld layers in %d slots, for %d layers on %d stages", total,
                       read.count, built->count, pp);
    if (terms->status != SP_OK)
        return 0;
    int stage_layers[SP_MAX_SLOTS] = {0}, most = 0;
    for (int slot = 0, layer = 0; slot < read.count; slot++) {
        for (const int end = layer + read.layers[slot]; layer < end; layer++)
            read.layers[slot] -= built->is_empty[layer];
        stage_layers[slot % pp] += read.layers[slot];
        most = stage_layers[slot % pp] > most ? stage_layers[slot % pp] : most;
    }
    sp_term_set_whole(terms, "layers", layers);
    sp_term_credit(terms, "layers", sp_term_source(terms, "built_layers"));
    sp_term_set_whole(terms, "pp_chunks", pp > 1 ? read.count / pp : 1);
    if (pp > 1)
        set_layout(&read, layers, terms);
    sp_term_credit(terms, "pp_layout", sp_term_source(terms, source));
    return most;
}
