/* Why a sweep has no valid plan. Its commonest rejection is often of a value that nobody asked for, so this
 * looks at the plainest plan, which has only the degrees that were stated. */
#ifndef SP_ENGINE_RESULT_INVALID_H
#define SP_ENGINE_RESULT_INVALID_H

#include "engine/result/result.h"

/* The rule that this plan breaks, explained with its values in *cause. SP_VALID when it could not be formed;
 * *cause then says why. */
sp_verdict sp_why_none_is_valid(const sp_result *result, sp_error *cause);

/* Whether no count of cards would mend the rule, so that breaking it is a fault of the input. */
bool sp_is_beyond_cards(sp_verdict verdict);

#endif
