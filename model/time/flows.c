#include "model/time/flows.h"

/* Groups of an axis fill blocks of size x stride consecutive ranks. This is the most boxes (nodes or
 * supernodes) that the ranks of one group can touch. */
static double most_boxes(long long box, int cards, sp_group group)
{
    const long long block = (long long)group.size * group.stride;
    if (group.stride >= box)
        return group.size;
    if (block <= box && (cards <= box || box % block == 0))
        return 1;

    /* Blocks start at multiples of `step` within a box. A large world has them all. */
    const long long shift = block % box, step = sp_gcd(box, shift);
    long long latest_start = box - step;
    if (cards / block < box / step) {
        latest_start = 0;
        for (long long start = 0, end = 2 * block; end <= cards; end += block) {
            start += start + shift < box ? shift : shift - box;
            latest_start = start > latest_start ? start : latest_start;
        }
    }
    /* A block's groups start at its first `stride` ranks. */
    const long long latest_first =
        latest_start + group.stride < box ? latest_start + group.stride - 1 : box - 1;
    const long long touched = (latest_first + block - group.stride) / box + 1;
    return (double)touched;
}

static sp_spread spread_over(int node_size, int supernode_size, int cards, sp_group group)
{
    if (group.size == 1)
        return (sp_spread){1, 1, 1};
    const double per_node = group.size / most_boxes(node_size, cards, group);
    const double per_supernode =
        supernode_size == node_size ? per_node : group.size / most_boxes(supernode_size, cards, group);
    return (sp_spread){group.size, sp_min(per_node, per_supernode), per_supernode};
}

sp_spread sp_spread_of(const sp_cluster *cluster, int cards, sp_group group)
{
    return spread_over(cluster->node_size, cluster->supernode_size, cards, group);
}

sp_spread sp_spread_in(const sp_job *job, const sp_frame *frame, sp_group group)
{
    return spread_over(job->cluster.node_size, sp_used_in_supernode(&job->cluster, frame), frame->cards,
                       group);
}

sp_spread sp_sheet_spread(const sp_cluster *cluster, sp_group group)
{
    const double stride = group.stride;
    return (sp_spread){
        .size = group.size,
        .per_node = sp_min(sp_max(cluster->node_size / stride, 1), group.size),
        .per_supernode = sp_min(sp_max(cluster->supernode_size / stride, 1), group.size),
    };
}

sp_tier sp_outermost_tier(sp_spread spread)
{
    if (spread.size > spread.per_supernode)
        return SP_TIER_INTER;
    if (spread.size > spread.per_node)
        return SP_TIER_SUPERNODE;
    return spread.size > 1 ? SP_TIER_NODE : SP_TIER_NONE;
}

double sp_tier_bytes_per_s(const sp_cluster *cluster, sp_spread spread, sp_tier tier)
{
    if (tier != SP_TIER_NODE || !cluster->full_mesh || spread.per_node <= 1)
        return cluster->tier_bytes_per_s[tier];
    return cluster->tier_bytes_per_s[tier] * sp_max(spread.per_node - 1, 1) / (cluster->node_size - 1);
}

void sp_count_flows(sp_spread spread, sp_pattern pattern, double flows[SP_N_TIERS])
{
    const double n = spread.size, in_node = spread.per_node, in_supernode = spread.per_supernode;
    /* Pieces from beyond the card's node, and from beyond its supernode. */
    double beyond_node = n - in_node, beyond_supernode = n - in_supernode;
    if (pattern == SP_HIERARCHICAL) {
        beyond_node /= in_node;
        beyond_supernode /= in_supernode;
    } else if (pattern == SP_ONE_RING) {
        beyond_node = n > in_node ? (n - 1) / in_node : 0;
        beyond_supernode = n > in_supernode ? (n - 1) / in_supernode : 0;
    }
    flows[SP_TIER_NODE] = sp_max(n - 1 - beyond_node, 0);
    flows[SP_TIER_SUPERNODE] = beyond_node - beyond_supernode;
    flows[SP_TIER_INTER] = beyond_supernode;
}
