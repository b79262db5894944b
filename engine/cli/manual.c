#include "engine/cli/call.h"
#include "engine/cli/pages.h"
#include "model/schema/spelling.h"

static sp_status run_manual(sp_call *call, sp_error *err)
{
    static const struct {
        const char *name;
        void (*write)(sp_sink *sink);
    } pages[] = {
        {"reference", sp_write_reference}, {"man", sp_write_man_page}, {"bash", sp_write_bash_completion}};
    int index;
    SP_TRY(SP_NAME_FIND(call->operands[0], pages, "page", &index, err));
    pages[index].write(&call->out);
    return SP_OK;
}

const sp_command sp_manual_command = {
    .name = "manual",
    .usage = "reference|man|bash",
    .summary = "Print the reference, the man page or bash completion.",
    .description =
        "Prints every command, setting and column as Markdown or as a man page, or the script that "
        "completes them in bash. An installation has all three already.",
    .least_operands = 1,
    .most_operands = 1,
    .operand_words = "reference,man,bash",
    .examples = {{"The reference, as Markdown", "shardplan manual reference"},
                 {"Completion, for bash to source", "shardplan manual bash"}},
    .run = run_manual,
};
