/* Whether a CSV that was saved again still belongs to the run record beside it. */
#ifndef SP_ENGINE_RESULT_AGREEMENT_H
#define SP_ENGINE_RESULT_AGREEMENT_H

#include "engine/result/stored.h"

/* Refuses the first cell of the row that differs from what the record's scenario gives, by more than a
 * spreadsheet's rounding. Empty cells and columns of the user's own are passed over. */
sp_status sp_check_row_agrees(const sp_stored *stored, size_t row, sp_error *err);

/* The same for rows spread over the whole file. If it has all its rows, their ranks must also be those that
 * the record's objectives give. */
sp_status sp_check_rows_agree(const sp_stored *stored, sp_error *err);

#endif
