/* The baseline of the benchmark: the formula sheet for every valid plan, one plan at a time on one thread.
 * It shares no code with shardplan, and has no step time, ranking or output.
 *
 * usage: sheet_loop FIRST_CARDS LAST_CARDS HBM_GIB HOST_GIB
 * The model and network are those of scenario.json. Prints the plans tried, those that fit, and a checksum.
 */
#include <stdio.h>
#include <stdlib.h>

#define GIB 0x1p30

enum { NODE = 16, SUPERNODE = 1024, EXPERTS = 2048, SEQ_LEN = 2048, MAX_DIVISORS = 1600 };

static const double attn_params = 0.301e9, expert_params = 0.066e9, layers = 61, activation_gib = 5.21;
static const double hidden = 7168, dispatch_hidden = 3072, topk = 30;
static const double node_gib_per_s = 100, supernode_gib_per_s = 200, inter_gib_per_s = 50, utilisation = 0.8;

typedef struct {
    int fsdp, ep, efsdp, cp, recompute, swap_optimizer, swap_activation;
} plan;

typedef struct {
    double hbm_gib, host_gib, comm_s;
    long long plans, fitting;
} tally;

static double larger(double a, double b)
{
    return a > b ? a : b;
}

static double smaller(double a, double b)
{
    return a < b ? a : b;
}

static double collective_s(double bytes, double n, double node, double supernode, int all_to_all)
{
    if (n == 1)
        return 0;
    const double within = smaller(n, supernode);
    const double f3 = larger(all_to_all ? n - supernode : n / supernode - 1, 0);
    const double f2 = all_to_all ? larger(within - node, 0) : larger(within / node - 1, 0) * (f3 + 1);
    const double f1 = all_to_all ? smaller(n - 1, node - 1) : larger(n - 1 - f2 - f3, 0);
    const double s_per_gib = larger(f1 / node_gib_per_s + f2 / supernode_gib_per_s, f3 / inter_gib_per_s);
    return bytes / n * (n - 1) / GIB / ((n - 1) / s_per_gib * utilisation);
}

/* Not inlined, so that every plan is really evaluated. */
__attribute__((noinline)) static void evaluate(const plan *p, tally *total)
{
    const double local_experts = expert_params * EXPERTS / p->ep;
    const double weights = (attn_params / p->fsdp + local_experts / p->efsdp) * layers * 4 / GIB;
    const double activation = activation_gib / p->cp * (p->recompute ? 1 : layers);
    const double inputs = SEQ_LEN * hidden * layers * 2 / GIB;
    const double prefetch = (attn_params + local_experts) * 2 / GIB;
    const double swapped = (p->swap_optimizer ? 2 * weights : 0) + (p->swap_activation ? inputs : 0);
    const double peak = 4 * weights + activation + inputs + 3 * prefetch - swapped;

    total->comm_s += collective_s(SEQ_LEN * dispatch_hidden * 2 * topk, p->ep, NODE, SUPERNODE, 1) +
                     collective_s(attn_params * 2, p->fsdp, NODE, SUPERNODE, 0) +
                     collective_s(local_experts * 2, p->efsdp, larger((double)NODE / p->ep, 1),
                                  larger((double)SUPERNODE / p->ep, 1), 0);
    total->plans++;
    total->fitting += peak <= total->hbm_gib && swapped <= total->host_gib;
}

static void try_shards(plan p, int cards, const int *divisors, int count, tally *total)
{
    for (int e = 0; e < count; e++) {
        const int expert_cards = divisors[e];
        if (expert_cards % p.ep != 0 || cards / p.cp % expert_cards != 0)
            continue;
        p.efsdp = expert_cards / p.ep;
        for (int f = 0; f < count; f++) {
            p.fsdp = divisors[f];
            if (cards / p.cp % p.fsdp != 0 || (p.fsdp % expert_cards != 0 && expert_cards % p.fsdp != 0))
                continue;
            for (int options = 0; options < 8; options++) {
                p.recompute = options & 1;
                p.swap_optimizer = options & 2;
                p.swap_activation = options & 4;
                evaluate(&p, total);
            }
        }
    }
}

static void try_cards(int cards, tally *total)
{
    int divisors[MAX_DIVISORS];
    int count = 0;
    for (int d = 1; d <= cards / d; d++) {
        if (cards % d != 0)
            continue;
        divisors[count++] = d;
        if (d != cards / d)
            divisors[count++] = cards / d;
    }
    for (int cp = 1; cp <= SEQ_LEN && cards % cp == 0; cp *= 2)
        for (int ep = 1; ep <= EXPERTS && cards / cp % ep == 0; ep *= 2)
            try_shards((plan){.ep = ep, .cp = cp}, cards, divisors, count, total);
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        (void)fputs("usage: sheet_loop FIRST_CARDS LAST_CARDS HBM_GIB HOST_GIB\n", stderr);
        return 2;
    }
    tally total = {.hbm_gib = strtod(argv[3], NULL), .host_gib = strtod(argv[4], NULL)};
    const long last = strtol(argv[2], NULL, 10);
    for (long cards = strtol(argv[1], NULL, 10); cards <= last; cards += NODE)
        try_cards((int)cards, &total);
    return printf("%lld %lld %.6e\n", total.plans, total.fitting, total.comm_s) < 0;
}
