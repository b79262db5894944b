/* Jobs on a cluster whose figures suit hand arithmetic. */
#ifndef SP_TESTS_SUPPORT_TOY_H
#define SP_TESTS_SUPPORT_TOY_H

#include "model/estimate.h"

/* A small dense architecture, and what makes it an MoE. */
#define TOY_DENSE "layers=8 hidden=1024 ffn_hidden=4096 heads=8 kv_heads=4 vocab=4096 seq_len=1024 "
#define TOY_MOE TOY_DENSE "experts=16 topk=2 expert_hidden=512 "

/* Builds settings written as "layers=2 hidden=64", where a later one wins. The cluster has nodes of 8 at 100
 * GiB/s, supernodes of 32 at 50 and 10 between them, 100 TFLOP/s and a host link of 1 GiB/s. Every efficiency
 * is 1 and every latency 0, and HBM is so fast that memory-bound operators take no time. */
sp_status toy_job(const char *settings, sp_inputs *in, sp_job *job, sp_error *err);

/* The plan of those settings, as eval takes it. */
sp_status toy_plan(const char *settings, sp_job *job, sp_plan *plan, sp_error *err);

/* A refusal fails the test. */
sp_estimate toy_estimate(const char *settings);

#endif
