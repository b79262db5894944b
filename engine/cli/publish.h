/* How `sweep` and `merge` both end. */
#ifndef SP_ENGINE_CLI_PUBLISH_H
#define SP_ENGINE_CLI_PUBLISH_H

#include "engine/cli/call.h"
#include "engine/result/write.h"

/* Writes and commits the files that --output opened, prints the summary, and sets the exit status. */
sp_status sp_publish(sp_call *call, const sp_result *result, const sp_result_files *files, sp_error *err);

#endif
