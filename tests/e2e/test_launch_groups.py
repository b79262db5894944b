"""Process groups, communicators, rank tables and MC2 tiling, through `shardplan launch`."""
import json
import resource
import struct
import subprocess

import numpy
import pytest

from launching import check_syntax, read_json, run_script, stand_in, start
from program import flags

MOE = dict(model="qwen3-30b-a3b", cluster="ascend-910c", seq_len=4096, recompute="full")
# Two stages of 32 cards: 2 replicas x 8 shards x tp 2, and 2 replicas x 4 shards x ep 4.
EVERY_AXIS = dict(MOE, framework="torchtitan-npu", cards=64, pp=2, tp=2, cp=2, fsdp=8, ep=4, global_batch=64)
NEGOTIATE, DERIVE = "HcclCommInitRootInfoConfig", "HcclCreateSubCommConfig"
FROM_TABLE = "HcclCommInitClusterInfoConfig"


def describe(shardplan, *args, **settings):
    return json.loads(shardplan("launch", "--json", *args, **settings).stdout)


def write_hosts(path, servers, devices, servers_in_a_pod=0):
    lines = [
        "server_id,host_ip,device_id,device_ip" +
        (",super_pod_id,super_device_id" if servers_in_a_pod else "")
    ]
    for rank in range(servers * devices):
        server = rank // devices
        pod = f",{server // servers_in_a_pod},{rank}" if servers_in_a_pod else ""
        lines.append(
            f"node{server},198.18.{server // 256}.{server % 256},{rank % devices},2001:db8::{rank:x}{pod}")
    path.write_text("\n".join(lines) + "\n")


# What torchtitan's ParallelDims gives on the fake backend, for pp, dp_replicate, dp_shard, cp, tp and ep.
@pytest.mark.parametrize("degrees, rank, want", [
    ((1, 2, 8, 2, 1, 4), 21,
     dict(fsdp=range(16, 32), cp=[20, 21], ep=range(20, 24), efsdp=[17, 21, 25, 29], replicas=[5, 21])),
    ((2, 1, 4, 2, 2, 8), 13,
     dict(fsdp=range(1, 16, 2), cp=[13, 15], tp=[12, 13], ep=range(8, 16), efsdp=[5, 13], pp=[13, 29])),
    ((1, 1, 2, 4, 1, 2), 5, dict(fsdp=range(8), cp=range(4, 8), ep=[4, 5], efsdp=[1, 3, 5, 7], tp=[5])),
])
def test_groups_are_torchtitans(shardplan, degrees, rank, want):
    pp, replicas, shard, cp, tp, ep = degrees
    groups = describe(shardplan, rank=rank, framework="torchtitan", cards=pp * replicas * shard * cp * tp,
                      pp=pp, fsdp=shard * cp, cp=cp, tp=tp, ep=ep, global_batch=64, **MOE)["groups"]
    assert {axis: groups[axis] for axis in want} == {axis: list(ranks) for axis, ranks in want.items()}


def test_ep_cannot_span_torchtitans_replicas(shardplan):
    assert "needs ep 8 x efsdp 1 to equal fsdp 4" in shardplan.refusal(
        "launch", framework="torchtitan", cards=8, fsdp=4, ep=8, **MOE)


def test_each_axis_is_a_slice_of_the_mesh_and_partitions_the_world(shardplan, tmp_path):
    shardplan("launch", "-o", "run", node_size=6, supernode_size=18, **EVERY_AXIS)
    axes = read_json(tmp_path / "run/groups.json")["axes"]
    meshes = dict(world=((64, ), 0), pp=((2, 32), 0), replicas=((2, 2, 16), 1), fsdp=((4, 8, 2), 1),
                  cp=((16, 2, 2), 1), tp=((32, 2), 1), expert_replicas=((2, 2, 16), 1), efsdp=((4, 4, 4), 1),
                  ep=((16, 4), 1))
    assert axes.keys() == meshes.keys()
    for name, (shape, along) in meshes.items():
        want = numpy.moveaxis(numpy.arange(64).reshape(shape), along, -1).reshape(-1, shape[along])
        assert [group["ranks"] for group in axes[name]["groups"]] == want.tolist()
        for group in axes[name]["groups"]:
            tiers = {"node" if a // 6 == b // 6 else "supernode" if a // 18 == b // 18 else "inter"
                     for a in group["ranks"] for b in group["ranks"] if a != b}
            assert set(group["tiers"]) == tiers


def test_the_modes_side_by_side(shardplan):
    launch = describe(shardplan, comm_init="ranktable", negotiate_s=10, derive_s=0.5, **EVERY_AXIS)
    listed = launch["communicators"]
    assert [(item["name"], item["size"], item["in_world"]) for item in listed] == [
        ("world", 64, 1), ("pp", 2, 32), ("pp_pairs", 2, 32), ("fsdp", 8, 8), ("tp", 2, 32), ("cp", 2, 32),
        ("ep", 4, 16), ("efsdp", 4, 16), ("expert_replicas", 2, 32), ("replicas", 2, 32)]
    assert [item["call"] for item in listed] == [FROM_TABLE] + 9 * [DERIVE]
    assert [item["call_by_mode"]["rootinfo-sub"] for item in listed] == [NEGOTIATE] + 9 * [DERIVE]
    assert [item["call_by_mode"]["rootinfo"] for item in listed] == 10 * [NEGOTIATE]
    startup = launch["startup"]
    assert startup["rootinfo"]["in_world"] == dict(negotiations=233, derivations=0, from_table=0)
    assert startup["rootinfo-sub"]["in_world"] == dict(negotiations=1, derivations=232, from_table=0)
    assert [mode["seconds"] for mode in startup.values()] == [10 * 10, 10 + 9 * 0.5, None]


def test_an_interleaved_pipeline_closes_its_ring_of_pairs(shardplan):
    for chunks, pairs in ((1, 3 * 8), (2, 4 * 8)):
        listed = describe(shardplan, cards=32, pp=4, pp_chunks=chunks, global_batch=64,
                          **MOE)["communicators"]
        assert (listed[2]["name"], listed[2]["in_world"], listed[2]["on_a_card"]) == ("pp_pairs", pairs, 2)


@pytest.mark.parametrize("plan", [
    EVERY_AXIS,
    dict(MOE, cards=16),
    dict(MOE, cards=1),
    dict(MOE, cluster="h100", framework="megatron", cards=32, fsdp=1, pp=4, ep=4, global_batch=64)
])
def test_the_buffers_are_those_in_peak_gib(shardplan, plan):
    without = shardplan.eval(comm_buffer_mib=0, p2p_buffer_mib=0, **plan)["peak_gib"]
    launch = describe(shardplan, **plan)
    listed_gib = sum(item["buffer_mib"] * item["on_a_card"] for item in launch["communicators"]) / 1024
    assert launch["peak_gib"] - without == pytest.approx(listed_gib, abs=1e-9)


def test_the_environment_of_each_mode(shardplan, tmp_path):
    run = tmp_path / "run"
    stale = dict(NODE_RANK="1", MASTER_ADDR="node0", RANK_TABLE_FILE="/old", ROOTINFO_SUBCOMM_ENABLE="1")
    shardplan("launch", "-o", run, comm_buffer_mib=100, connect_timeout_s=600, **EVERY_AXIS)
    env = start(run, **stale).env
    assert (env["HCCL_BUFFSIZE"], env["P2P_HCCL_BUFFSIZE"]) == ("50", "20")
    assert env["HCCL_CONNECT_TIMEOUT"] == "600"
    assert not {"RANK_TABLE_FILE", "ROOTINFO_SUBCOMM_ENABLE"} & env.keys()

    assert "after a fault" in shardplan("launch", "-o", run, comm_init="rootinfo-sub", **EVERY_AXIS).stderr
    started = start(run, **stale)
    assert started.env["ROOTINFO_SUBCOMM_ENABLE"] == "1" and "RANK_TABLE_FILE" not in started.env
    assert str(run / "world_first.py") in started.words
    check_syntax(run)

    assert "world_first.py was already there" in shardplan("launch", "-o", run, comm_init="ranktable",
                                                           **EVERY_AXIS).stderr
    assert not (run / "rank_table.json").exists()
    (tmp_path / "link.json").symlink_to(run / "launch.json")
    assert "not a link" in run_script(run, **dict(stale, RANK_TABLE_FILE=str(tmp_path / "link.json"))).stderr
    assert "RANK_TABLE_FILE" in run_script(run, NODE_RANK="0", MASTER_ADDR="node0").stderr


def test_gpus_get_the_same_list_for_nccl(shardplan):
    plan = dict(EVERY_AXIS, cluster="h100", framework="torchtitan")
    launch = describe(shardplan, **plan)
    assert launch["library"] == "NCCL" and len(launch["communicators"]) == 10 and not launch["mc2"]
    assert {item["call"] for item in launch["communicators"]} == {"ncclCommInitRankConfig"}
    assert "not Ascend" in shardplan.refusal("launch", comm_init="ranktable", **plan)


def test_hosts_become_a_table_that_gives_a_sweep_its_shape(shardplan, tmp_path):
    write_hosts(tmp_path / "hosts.csv", servers=6, devices=4, servers_in_a_pod=3)
    shardplan("launch", "--hosts", "hosts.csv", "-o", "table")
    table = read_json(tmp_path / "table/rank_table.json")
    assert (table["version"], table["status"], table["server_count"]) == ("1.2", "completed", "6")
    assert table["server_list"][5]["device"][1] == dict(device_id="1", super_device_id="21",
                                                        device_ip="2001:db8::15", rank_id="21")
    assert table["super_pod_list"][1] == dict(super_pod_id="1",
                                              server_list=[dict(server_id=f"node{i}") for i in (3, 4, 5)])
    rows = shardplan.sweep(rank_table="table/rank_table.json", columns="all", **MOE)
    assert rows == shardplan.sweep(cards=24, node_size=4, supernode_size=12, columns="all", **MOE)
    assert rows != shardplan.sweep(cards=24, columns="all", **MOE)
    assert "has 24 devices" in shardplan.refusal("sweep", rank_table="table/rank_table.json", cards=32, **MOE)
    assert "has 24 devices" in shardplan.refusal("launch", hosts="hosts.csv", cards=32, **MOE)


def test_a_node_takes_its_place_from_the_table(shardplan, tmp_path):
    run = tmp_path / "run"
    write_hosts(tmp_path / "hosts.csv", servers=5, devices=16)
    shardplan("launch", "-o", run, hosts="hosts.csv", comm_init="ranktable", **EVERY_AXIS)
    check_syntax(run)
    table = read_json(run / "rank_table.json")
    assert (table["version"], table["server_count"]) == ("1.0", "4")
    stand_in(run, "hostname", "#!/bin/sh\n[ \"$1\" = -I ] && echo '192.0.2.9 198.18.0.2 ' || echo host\n")
    started = start(run, SLURM_NODEID="3")
    assert (started.flags["node_rank"], started.flags["master_addr"]) == ("2", "198.18.0.0")
    assert started.env["RANK_TABLE_FILE"] == str(run / "rank_table.json")
    stand_in(run, "hostname", "#!/bin/sh\necho stranger\n")
    assert "not in nodes.txt" in run_script(run, SLURM_NODEID="3").stderr


def test_mc2_in_both_forms(shardplan, tmp_path):
    fused = dict(MOE, framework="mindspeed-llm", cards=32, ep=8, dispatcher="mc2")
    shardplan("launch", "-o", "ep", "--mc2-v2", **fused)
    pairwise = "AlltoAll=level0:fullmesh;level1:pairwise"
    mc2 = read_json(tmp_path / "ep/mc2.json")
    assert [(t["groupName"], t["opType"], t["algConfig"], t["reduceType"]) for t in mc2["tasks"]] == [
        ("ep_group", 8, pairwise, 0)]
    assert mc2["v2"]["deprecated"]
    assert (tmp_path / "ep/mc2_tiling_v2.bin").read_bytes() == struct.pack(
        "<II16x16x128s128sII", 2, 1, b"ep_group", pairwise.encode(), 8, 4)

    shardplan("launch", "-o", "tp", "--mc2-v2", mc2_tp_group="mine", **EVERY_AXIS)
    decoded = describe(shardplan, check_mc2="tp/mc2_tiling_v2.bin", cluster="ascend-910b")
    assert [(t["groupName"], t["opType"], t["algConfig"], t["reduceType"]) for t in decoded["tasks"]] == [
        ("mine", 6, "AllGather=level0:doublering", 4), ("mine", 7, "ReduceScatter=level0:doublering", 0)]

    assert "no fused AlltoAllV" in shardplan.refusal("launch", check_mc2="ep/mc2_tiling_v2.bin",
                                                     cluster="ascend-910b")
    assert "mc2.json: version: must be 2" in shardplan.refusal("launch", check_mc2="ep/mc2.json")
    assert "mc2 needs Ascend A3" in shardplan.refusal("launch", **dict(fused, cluster="ascend-910b"))
    assert "at most 127" in shardplan.refusal("launch", mc2_ep_group="g" * 128, **fused)
    assert "no fused communication" in shardplan.refusal("launch", "--mc2-v2", cards=32, **MOE)


@pytest.mark.no_sanitizer
def test_65536_ranks_fit_in_200_mib(binary, tmp_path):
    write_hosts(tmp_path / "hosts.csv", servers=4096, devices=16, servers_in_a_pod=48)
    plan = dict(EVERY_AXIS, cards=65536, fsdp=8192, ep=64, global_batch=65536)
    done = subprocess.run([binary, "launch", "-o", "run", "--hosts", "hosts.csv", "--json", *flags(**plan)],
                          cwd=tmp_path, capture_output=True, check=True,
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (200 << 20, 200 << 20)))
    assert [item["name"] for item in json.loads(done.stdout)["communicators"]
            if item["hierarchical"]] == ["world"]
    assert read_json(tmp_path / "run/rank_table.json")["server_list"][-1]["device"][-1]["rank_id"] == "65535"
