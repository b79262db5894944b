/* Chooses between the two accountings. */
#include "model/memory/phases.h"
#include "model/memory/sheet.h"

const char *sp_moment_name(const sp_job *job, sp_moment moment)
{
    if (job->accounting == SP_SHEET)
        return "sheet";
    switch (moment) {
    case SP_AT_LOSS:
        return "bwd_loss";
    case SP_AT_HEAD_COMPUTE:
    case SP_AT_HEAD_REDUCE:
        return "bwd_head";
    case SP_AT_EMBEDDING:
        return "bwd_embed";
    case SP_AT_OPTIMIZER:
        return "optimizer";
    case SP_AT_LAST_COMPUTE:
    case SP_AT_LAST_REDUCE:
    case SP_AT_LAST_COMBINE:
    case SP_AT_LAST_GATHER:
        return "bwd_last_layer";
    default:
        return "bwd_first_layer";
    }
}

void sp_side_ledger(const sp_job *job, const sp_frame *frame, const sp_stage *stage, sp_side side, int degree,
                    sp_state_mode mode, sp_ledger *ledger)
{
    if (job->accounting == SP_SHEET)
        sp_sheet_side_ledger(job, frame, side, degree, mode, ledger);
    else
        sp_phases_side_ledger(job, frame, stage, side, degree, mode, ledger);
}

void sp_footprint_of(const sp_job *job, const sp_frame *frame, const sp_option *option,
                     sp_footprint *footprint)
{
    if (job->accounting == SP_SHEET)
        sp_sheet_footprint(job, frame, option, footprint);
    else
        sp_phases_footprint(job, frame, option, footprint);
}

void sp_load_ledger(const sp_job *job, const sp_frame *frame, const sp_stage *stage, const sp_option *option,
                    const sp_footprint *footprint, double n_micro_batches, sp_ledger *ledger)
{
    if (job->accounting == SP_SHEET)
        sp_sheet_load_ledger(job, frame, option, ledger);
    else
        sp_phases_load_ledger(job, frame, stage, option, footprint, n_micro_batches, ledger);
}

double sp_sequence_activation_bytes(const sp_job *job, sp_unit kind)
{
    const sp_frame one_card = {.cards = 1, .tp = 1, .pp = 1, .pp_chunks = 1, .cp = 1, .ep = 1};
    const sp_option one_sequence = {.micro_batch = 1, .loss_chunks = 1};
    sp_footprint footprint;
    sp_phases_footprint(job, &one_card, &one_sequence, &footprint);
    return footprint.layers[kind].saved_bytes;
}
