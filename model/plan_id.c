/* A plan's name: parts joined by hyphens, each a word and perhaps a number. */
#include "model/mesh/stages.h"
#include "model/plan.h"

#include <string.h>

typedef enum {
    CARDS,
    FSDP,
    EP,
    EFSDP,
    CP,
    TP,
    PP,
    CHUNKS,
    MICRO_BATCH,
    SELECTIVE,
    FULL,
    RESHARD,
    NO_RESHARD,
    SWAP_OPTIMIZER,
    SWAP_ACTIVATION,
    LOSS_CHUNKS,
    ULYSSES,
    DEEPEP,
    MC2,
    N_PARTS
} part_id;

/* `most` bounds the number that follows the word; 0 means that none does. */
static const struct {
    const char *word;
    int most;
} parts[N_PARTS] = {
    [CARDS] = {"c", SP_MAX_CARDS},
    [FSDP] = {"fsdp", SP_MAX_CARDS},
    [EP] = {"ep", SP_MAX_CARDS},
    [EFSDP] = {"efsdp", SP_MAX_CARDS},
    [CP] = {"cp", SP_MAX_CARDS},
    [TP] = {"tp", SP_MAX_CARDS},
    [PP] = {"pp", SP_MAX_LAYERS + 2},
    [CHUNKS] = {"v", SP_MAX_LAYERS + 2},
    [MICRO_BATCH] = {"mb", 65536},
    [SELECTIVE] = {"sel", 0},
    [FULL] = {"full", 2 * SP_MAX_LAYERS},
    [RESHARD] = {"reshard", 0},
    [NO_RESHARD] = {"keep", 0},
    [SWAP_OPTIMIZER] = {"so", 0},
    [SWAP_ACTIVATION] = {"sa", 0},
    [LOSS_CHUNKS] = {"loss", 4096},
    [ULYSSES] = {"ulysses", 0},
    [DEEPEP] = {"deepep", 0},
    [MC2] = {"mc2", 0},
};

/* A part's value is 0 when it is absent, and SP_ALL when it is the bare word. */
static int above_one(int degree)
{
    return degree > 1 ? degree : 0;
}

static int bare(bool present)
{
    return present ? SP_ALL : 0;
}

size_t sp_plan_id(const sp_plan *plan, char out[SP_PLAN_ID_SIZE])
{
    const sp_frame *frame = &plan->frame;
    const sp_option *option = &plan->option;
    const int values[N_PARTS] = {
        [CARDS] = frame->cards,
        [FSDP] = plan->fsdp,
        [EP] = above_one(frame->ep),
        [EFSDP] = above_one(plan->efsdp),
        [CP] = above_one(frame->cp),
        [TP] = above_one(frame->tp),
        [PP] = above_one(frame->pp),
        [CHUNKS] = above_one(frame->pp_chunks),
        [MICRO_BATCH] = above_one(option->micro_batch),
        [SELECTIVE] = bare(option->recompute == SP_RECOMPUTE_SELECTIVE),
        [FULL] = option->recompute_layers,
        [RESHARD] = bare(option->reshard && !sp_default_reshard(frame)),
        [NO_RESHARD] = bare(!option->reshard && sp_default_reshard(frame)),
        [SWAP_OPTIMIZER] = bare(option->swap_optimizer),
        [SWAP_ACTIVATION] = bare(option->swap_activation),
        [LOSS_CHUNKS] = above_one(option->loss_chunks),
        [ULYSSES] = bare(frame->cp > 1 && option->cp_style == SP_ULYSSES),
        [DEEPEP] = bare(frame->ep > 1 && option->dispatcher == SP_DEEPEP),
        [MC2] = bare(frame->ep > 1 && option->dispatcher == SP_MC2),
    };
    size_t length = 0;
    for (int part = 0; part < N_PARTS; part++) {
        if (values[part] == 0)
            continue;
        if (length > 0)
            out[length++] = '-';
        for (const char *letter = parts[part].word; *letter; letter++)
            out[length++] = *letter;
        if (values[part] != SP_ALL)
            length += sp_format_fixed(out + length, values[part], 0);
    }
    out[length] = '\0';
    return length;
}

/* The value of `text` read as this part; 0 if it is not one. */
static int read_part(part_id part, const char *text, size_t length)
{
    const size_t word_length = strlen(parts[part].word);
    if (length < word_length || memcmp(text, parts[part].word, word_length) != 0)
        return 0;
    if (length == word_length)
        return bare(parts[part].most == 0 || part == FULL);
    int number = 0;
    for (size_t i = word_length; i < length; i++) {
        if (text[i] < '0' || text[i] > '9' || number > parts[part].most)
            return 0;
        number = number * 10 + (text[i] - '0');
    }
    return number <= parts[part].most ? number : 0;
}

static sp_status read_parts(const char *id, int values[N_PARTS], sp_error *err)
{
    const char *at = id;
    do {
        const size_t length = strcspn(at, "-");
        int part = 0, value = 0;
        while (part < N_PARTS && (value = read_part((part_id)part, at, length)) == 0)
            part++;
        if (part == N_PARTS || values[part] != 0)
            return SP_REFUSE(err, "'%.200s' is not a plan_id: its part '%.*s' is %s", id,
                             length < 40 ? (int)length : 40, at, part == N_PARTS ? "not known" : "repeated");
        values[part] = value;
        at += length;
    } while (*at++ == '-');

    if (!values[CARDS] || !values[FSDP])
        return SP_REFUSE(err, "'%s' is not a plan_id, which starts like c512-fsdp64", id);
    if ((values[SELECTIVE] && values[FULL]) || (values[RESHARD] && values[NO_RESHARD]) ||
        (values[DEEPEP] && values[MC2]))
        return SP_REFUSE(err, "'%s' is not a plan_id: two of its parts exclude each other", id);
    return SP_OK;
}

static int degree(int value)
{
    return value ? value : 1;
}

sp_status sp_plan_parse(const sp_job *job, const char *id, sp_plan *plan, sp_error *err)
{
    int values[N_PARTS] = {0};
    SP_TRY(read_parts(id, values, err));
    plan->fsdp = values[FSDP];
    plan->efsdp = degree(values[EFSDP]);
    plan->frame = (sp_frame){
        .cards = values[CARDS],
        .tp = degree(values[TP]),
        .pp = degree(values[PP]),
        .pp_chunks = degree(values[CHUNKS]),
        .cp = degree(values[CP]),
        .ep = degree(values[EP]),
        .zero1 = sp_is_zero1(job->framework, plan->fsdp),
    };
    const sp_frame *frame = &plan->frame;
    const sp_dispatcher dispatcher = values[DEEPEP] ? SP_DEEPEP : values[MC2] ? SP_MC2 : SP_ALLTOALL;
    plan->option = (sp_option){
        .micro_batch = degree(values[MICRO_BATCH]),
        .loss_chunks = degree(values[LOSS_CHUNKS]),
        .recompute_layers =
            values[FULL] >= sp_most_stage_layers(job, frame->pp, frame->pp_chunks) ? SP_ALL : values[FULL],
        .recompute = values[FULL]        ? SP_RECOMPUTE_FULL
                     : values[SELECTIVE] ? SP_RECOMPUTE_SELECTIVE
                                         : SP_RECOMPUTE_NONE,
        .cp_style = frame->cp == 1    ? job->first_cp_style
                    : values[ULYSSES] ? SP_ULYSSES
                                      : SP_RING,
        .dispatcher = frame->ep == 1 ? job->first_dispatcher : dispatcher,
        .reshard = values[RESHARD] || (!values[NO_RESHARD] && sp_default_reshard(frame)),
        .swap_optimizer = values[SWAP_OPTIMIZER] != 0,
        .swap_activation = values[SWAP_ACTIVATION] != 0,
    };
    return SP_OK;
}
