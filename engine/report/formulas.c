#include "engine/report/formulas.h"

/* tests/e2e/test_report.py evaluates each of these and compares it with eval, so they cannot drift. A name is
 * a setting, a column or the left side of an earlier row. */
typedef struct {
    const char *name, *text;
} formula;

static const formula sheet[] = {
    {"A", "attn_params_b × 10^9"},
    {"X", "expert_params_b × 10^9 × experts"},
    {"T", "seq_len × micro_batch"},
    {"domain_cards", "max(fsdp, ep × efsdp) × cp"},
    {"total_weights_gib", "(A + X) × layers × param_bytes / 2^30"},
    {"total_grads_gib", "(A + X) × layers × grad_bytes / 2^30"},
    {"total_optimizer_gib", "(A + X) × layers × optimizer_bytes / 2^30"},
    {"total_static_gib", "total_weights_gib + total_grads_gib + total_optimizer_gib"},
    {"total_activation_gib", "layer_activation_gib × micro_batch / cp × layers"},
    {"total_gib", "total_static_gib + total_activation_gib"},
    {"shard", "(A / fsdp + X / (ep × efsdp)) × layers"},
    {"weights_gib", "shard × param_bytes / 2^30"},
    {"grads_gib", "shard × grad_bytes / 2^30"},
    {"optimizer_gib", "swap_optimizer_resident_gib if swap_optimizer else shard × optimizer_bytes / 2^30"},
    {"activation_gib", "total_activation_gib × min(layers − recompute_layers + 1, layers) / layers"},
    {"layer_input_gib",
     "swap_activation_resident_gib if swap_activation else T × hidden × layers × 2 / 2^30"},
    {"prefetch_gib", "(A + X / ep) × 2 × prefetch_units / 2^30"},
    {"temp_grad_gib", "(A + X / ep) × 4 / 2^30"},
    {"peak_gib",
     "weights_gib + grads_gib + optimizer_gib + activation_gib + layer_input_gib + prefetch_gib + "
     "temp_grad_gib + workspace_gib"},
    {0}};

static const formula payloads[] = {
    {"ep: n, i, s, P", "ep, node_size, supernode_size, T × dispatch_hidden × 2 × topk"},
    {"fsdp: n, i, s, P", "fsdp, node_size, supernode_size, A × allgather_bytes"},
    {"efsdp: n, i, s, P",
     "efsdp, max(node_size / ep, 1), max(supernode_size / ep, 1), X / ep × allgather_bytes"},
    {"ep: inter_flows", "max(n − s, 0)"},
    {"ep: supernode_flows", "max(min(n, s) − i, 0)"},
    {"fsdp, efsdp: inter_flows", "max(n / s − 1, 0)"},
    {"fsdp, efsdp: supernode_flows", "max(min(n, s) / i − 1, 0) × (inter_flows + 1)"},
    {"node_flows", "n − 1 − supernode_flows − inter_flows"},
    {"recv_mib", "P × (n − 1) / n / 2^20"},
    {"piece_mib", "recv_mib / (n − 1)"},
    {"gib_per_s", "(n − 1) × bandwidth_util / max(node_flows / node_gib_per_s + supernode_flows / "
                  "supernode_gib_per_s, inter_flows / inter_gib_per_s)"},
    {"comm_ms", "recv_mib / 1024 / gib_per_s × 1000"},
    {0}};

static const formula phases[] = {
    {"tensor_gib",
     "weights_gib + grads_gib + optimizer_gib + activation_gib + layer_input_gib + prefetch_gib + "
     "temp_grad_gib + logits_gib + temporary_gib"},
    {"peak_gib", "reserved_gib + device_context_gib + comm_buffer_gib"},
    {0}};

static const formula step[] = {
    {"exposed_comm_s", "exposed_sharding_s + exposed_ep_s + exposed_tp_s + exposed_cp_s + exposed_pp_s"},
    {"step_s", "compute_s + recompute_s + exposed_comm_s + exposed_swap_s + optimizer_s + bubble_s"},
    {"tokens_per_s", "global_batch × seq_len / step_s"},
    {"margin_gib", "hbm_gib − headroom_gib − peak_gib"},
    {0}};

static void write_table(const sp_html *html, sp_label_id heading, sp_label_id remark, const formula *rows)
{
    sp_html_put(html, "<h4>%s</h4><p class=\"caption\">%s</p><table class=\"formulas\">",
                sp_label(html->lang, heading), sp_label(html->lang, remark));
    for (; rows->name; rows++)
        sp_html_put(html, "<tr><th>%s</th><td>%s</td></tr>\n", rows->name, rows->text);
    sp_html_put(html, "</table>\n");
}

void sp_html_formulas(const sp_html *html)
{
    sp_html_put(html, "<details id=\"formulas\"><summary>%s</summary>\n", SP_SAY(html, FORMULAS));
    write_table(html, SP_LABEL_SHEET_MEMORY, SP_LABEL_SHEET_REMARK, sheet);
    write_table(html, SP_LABEL_COLLECTIVES, SP_LABEL_COLLECTIVES_REMARK, payloads);
    write_table(html, SP_LABEL_PHASES_MEMORY, SP_LABEL_PHASES_REMARK, phases);
    write_table(html, SP_LABEL_STEP_TIME, SP_LABEL_STEP_REMARK, step);
    sp_html_put(html, "</details>\n");
}
