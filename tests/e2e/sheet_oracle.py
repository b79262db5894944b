"""The web simulator's formula sheet (github.com/CurryRice233/ModelSimulator), written apart from the C model.

A scenario is a dict of settings, and a plan a dict of axes.
"""
from itertools import product

GIB = 2.0 ** 30
MIB = 2.0 ** 20
TIERS = ("node", "supernode", "inter")

# The simulator's own estimate of a 10T model, and the plan that it publishes figures for.
WORKED = dict(attn_params_b=0.301, expert_params_b=0.066, experts=2048, layers=61, seq_len=2048, hidden=7168,
              dispatch_hidden=3072, topk=30, layer_activation_gib=5.21, hbm_gib=96, node_size=16,
              node_gib_per_s=100, supernode_size=1024, supernode_gib_per_s=200, inter_gib_per_s=50,
              cards=2048)
WORKED_PLAN = dict(fsdp=2048, ep=128, efsdp=16, cp=1, recompute="full")

DEFAULTS = dict(micro_batch=1, recompute="none", swap_optimizer=False, swap_activation=False, param_bytes=4,
                grad_bytes=4, optimizer_bytes=8, allgather_bytes=2, prefetch_units=1, workspace_gib=0,
                swap_optimizer_resident_gib=0, swap_activation_resident_gib=0, bandwidth_util=0.8,
                host_gib=128)


def memory(s):
    dense, experts, layers = s["attn_params_b"] * 1e9, s["expert_params_b"] * 1e9 * s["experts"], s["layers"]
    whole = (dense + experts) * layers / GIB
    share = (dense / s["fsdp"] + experts / (s["ep"] * s["efsdp"])) * layers / GIB
    layer_gib = s["layer_activation_gib"] * s["micro_batch"] / s["cp"]
    held_layers = layers - s.get("recompute_layers", layers) + 1 if s["recompute"] == "full" else layers
    inputs_gib = s["seq_len"] * s["micro_batch"] * s["hidden"] * layers * 2 / GIB
    gathered_gib = (dense + experts / s["ep"]) * 2 / GIB
    card = dict(
        weights_gib=share * s["param_bytes"],
        grads_gib=share * s["grad_bytes"],
        optimizer_gib=(s["swap_optimizer_resident_gib"] if s["swap_optimizer"]
                       else share * s["optimizer_bytes"]),
        activation_gib=layer_gib * held_layers,
        layer_input_gib=s["swap_activation_resident_gib"] if s["swap_activation"] else inputs_gib,
        prefetch_gib=gathered_gib * s["prefetch_units"],
        temp_grad_gib=2 * gathered_gib)
    static_gib = whole * (s["param_bytes"] + s["grad_bytes"] + s["optimizer_bytes"])
    return dict(card,
                peak_gib=sum(card.values()) + s["workspace_gib"],
                domain_cards=max(s["fsdp"], s["ep"] * s["efsdp"]) * s["cp"],
                total_weights_gib=whole * s["param_bytes"],
                total_grads_gib=whole * s["grad_bytes"],
                total_optimizer_gib=whole * s["optimizer_bytes"],
                total_static_gib=static_gib,
                total_activation_gib=layer_gib * layers,
                total_gib=static_gib + layer_gib * layers)


def all_to_all_flows(n, node, supernode):
    return min(n - 1, node - 1), max(min(n, supernode) - node, 0), max(n - supernode, 0)


def gather_flows(n, node, supernode):
    inter = max(n / supernode - 1, 0)
    middle = max(min(n, supernode) / node - 1, 0) * (inter + 1)
    return max(n - 1 - middle - inter, 0), middle, inter


def collective(s, name, n, payload_bytes, flows):
    if n == 1:
        columns = dict.fromkeys(["recv_mib", "piece_mib", "gib_per_s", "comm_ms"], 0)
        columns.update({f"{tier}_{unit}": 0 for tier in TIERS for unit in ("flows", "pct")},
                       bottleneck="none")
    else:
        loads = [count / s[f"{tier}_gib_per_s"] for tier, count in zip(TIERS, flows)]
        received = payload_bytes / n * (n - 1)
        rate = (n - 1) / max(loads[0] + loads[1], loads[2]) * s["bandwidth_util"]
        columns = dict(recv_mib=received / MIB, piece_mib=received / MIB / (n - 1), gib_per_s=rate,
                       comm_ms=received / GIB / rate * 1000, bottleneck=TIERS[loads.index(max(loads))])
        for tier, count in zip(TIERS, flows):
            columns.update({f"{tier}_flows": count, f"{tier}_pct": count / (n - 1) * 100})
    return {f"{name}_{column}": value for column, value in columns.items()}


def figures(**settings):
    """Every column that the sheet defines."""
    s = {**DEFAULTS, "dispatch_hidden": settings["hidden"], **settings}
    node, supernode, ep = s["node_size"], s["supernode_size"], s["ep"]
    token_bytes = s["seq_len"] * s["micro_batch"] * s["dispatch_hidden"] * 2 * s["topk"]
    expert_bytes = s["expert_params_b"] * 1e9 * s["experts"] / ep * s["allgather_bytes"]
    return {**memory(s),
            **collective(s, "ep", ep, token_bytes, all_to_all_flows(ep, node, supernode)),
            **collective(s, "fsdp", s["fsdp"], s["attn_params_b"] * 1e9 * s["allgather_bytes"],
                         gather_flows(s["fsdp"], node, supernode)),
            **collective(s, "efsdp", s["efsdp"], expert_bytes,
                         gather_flows(s["efsdp"], max(node / ep, 1), max(supernode / ep, 1)))}


def valid_plans(s):
    """The default sweep's plans on s["cards"], by trying every divisor."""
    divisors = [d for d in range(1, s["cards"] + 1) if s["cards"] % d == 0]
    for fsdp, ep, efsdp, cp in product(divisors, repeat=4):
        smaller, larger = sorted((fsdp, ep * efsdp))
        if s["seq_len"] % cp or s["experts"] % ep or larger % smaller or s["cards"] % (larger * cp):
            continue
        for recompute, optimizer, activation in product(("none", "full"), (False, True), (False, True)):
            yield dict(fsdp=fsdp, ep=ep, efsdp=efsdp, cp=cp, recompute=recompute, swap_optimizer=optimizer,
                       swap_activation=activation)


def fits(**settings):
    """What a swap takes off the card must fit on the host."""
    s = {**DEFAULTS, **settings}
    unswapped = memory({**s, "swap_optimizer": False, "swap_activation": False})
    host_gib = (s["swap_optimizer"] * unswapped["optimizer_gib"]
                + s["swap_activation"] * unswapped["layer_input_gib"])
    return memory(s)["peak_gib"] <= s["hbm_gib"] and host_gib <= s["host_gib"]
