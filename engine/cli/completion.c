/* The bash completion script. Wherever it has no words to offer, bash completes file names. */
#include "engine/cli/command.h"
#include "engine/cli/pages.h"
#include "model/presets/presets.h"

static void write_words(sp_sink *sink, const char *with_commas)
{
    for (; *with_commas; with_commas++)
        sp_write_char(sink, (char)(*with_commas == ',' ? ' ' : *with_commas));
}

static void write_preset_case(sp_sink *sink, const char *flag, sp_preset_kind kind)
{
    int count;
    const sp_preset *presets = sp_presets(kind, &count);
    sp_print(sink, "    %s) values='", flag);
    for (int i = 0; i < count; i++)
        sp_print(sink, "%s%s", i > 0 ? " " : "", presets[i].name);
    sp_write_text(sink, "' ;;\n");
}

static void write_value_case(sp_sink *sink, const char *name, const char *words)
{
    char spelling[SP_FLAG_NAME_SIZE];
    sp_print(sink, "%s) values='", sp_flag_spelling(name, spelling));
    write_words(sink, words);
    sp_write_text(sink, "' ;;\n");
}

static void write_setting_values(sp_sink *sink)
{
    sp_write_text(sink, "    case $previous in\n");
    write_preset_case(sink, "--model", SP_MODEL_PRESET);
    write_preset_case(sink, "--cluster", SP_CLUSTER_PRESET);
    for (const sp_setting *setting = sp_settings; setting < sp_settings + SP_N_SETTINGS; setting++) {
        char words[SP_NOTE_SIZE];
        sp_format(words, sizeof words, "%s", setting->type == SP_TYPE_FLAG ? "true,false" : setting->words);
        if (setting->form == SP_FORM_AXIS)
            sp_append(words, sizeof words, "%sauto", *words ? "," : "");
        if (*words) {
            sp_write_text(sink, "    ");
            write_value_case(sink, setting->name, words);
        }
    }
    sp_write_text(sink, "    esac\n");
}

static void write_command_case(sp_sink *sink, const sp_command *command)
{
    char spelling[SP_FLAG_NAME_SIZE];
    sp_print(sink, "    %s)\n        flags='", command->name);
    for (int i = 0; sp_command_flag(command, i); i++)
        sp_print(sink, "%s%s", i > 0 ? " " : "",
                 sp_flag_spelling(sp_command_flag(command, i)->name, spelling));
    for (sp_setting_id id = 0; id < SP_N_SETTINGS; id++)
        if (sp_command_takes_setting(command, id))
            sp_print(sink, " %s", sp_flag_spelling(sp_settings[id].name, spelling));
    sp_write_text(sink, "'\n        case $previous in\n");
    for (int i = 0; sp_command_flag(command, i); i++) {
        const sp_flag *flag = sp_command_flag(command, i);
        if (flag->words) {
            sp_write_text(sink, "        ");
            write_value_case(sink, flag->name, flag->words);
        }
    }
    sp_print(sink, "        %s) values='", command->name);
    write_words(sink, command->operand_words ? command->operand_words : "");
    sp_write_text(sink, "' ;;\n        esac\n        ;;\n");
}

void sp_write_bash_completion(sp_sink *sink)
{
    int count;
    const sp_command *const *commands = sp_commands(&count);
    sp_write_text(sink, "# shellcheck shell=bash\n_shardplan() {\n"
                        "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
                        "    local flags='--help --version' values=\n"
                        "    ((COMP_CWORD > 1)) || values='");
    for (int i = 0; i < count; i++)
        sp_print(sink, "%s%s", i > 0 ? " " : "", commands[i]->name);
    sp_write_text(sink, "'\n");
    write_setting_values(sink);
    sp_write_text(sink, "    case ${COMP_WORDS[1]} in\n");
    for (int i = 0; i < count; i++)
        write_command_case(sink, commands[i]);
    sp_write_text(sink, "    esac\n"
                        "    [[ $current != -* ]] || values=$flags\n"
                        "    mapfile -t COMPREPLY < <(compgen -W \"$values\" -- \"$current\")\n"
                        "}\ncomplete -o default -F _shardplan shardplan\n");
}
