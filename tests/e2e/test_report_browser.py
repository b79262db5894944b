"""The report in headless Chromium and Firefox: on a desk, on a phone, in the dark and on paper."""
import json
import re

import pytest

from markup import number
from pages import QWEN, SEARCH_ALL
from program import read_csv
from sheet_oracle import WORKED

pytestmark = [pytest.mark.ci_only, pytest.mark.no_sanitizer]

LONG_ID = dict(QWEN, recompute="full", swap_optimizer=True, swap_activation=True, tp=2, pp=2, pp_chunks=2,
               loss_chunks=4, train_tokens="15T")


def two_nights(page, before, after):
    for night, rows, gib_per_s in ("old", before, 46), ("new", after, 2):
        (page.folder / "site.json").write_text(json.dumps(dict(cluster="h100", inter_gib_per_s=gib_per_s)))
        (page.folder / "jobs.csv").write_text("\n".join(["name,model,cards,hbm_gib"] + rows))
        page.shardplan("batch", "jobs.csv", "-o", night, cluster="site.json", seq_len=4096, status=(0, 1, 2))
    page.open("new", "--previous", "old", "--quick")


def test_the_first_screen_gives_the_cause(page):
    rows = [f"job{i},llama-3-8b,{8 * i},{70 + i}" for i in range(1, 13)]
    two_nights(page, rows, rows)
    cause, = page.texts(".causes li")
    assert "Network bandwidth inter_gib_per_s 46 → 2" in cause and "site.json" in cause
    assert page.is_in_view(".causes li") and page.is_in_view("#overview tbody th small")


def test_sorting_by_change_puts_the_worst_first(page):
    kept = ["same,llama-3-8b,8,", "slow,llama-3-8b,16,", "slower,llama-3.1-70b,64,"]
    two_nights(page, kept + ["full,llama-3-8b,8,", "bad,llama-3-8b,8,"],
               ["new,llama-3-8b,8,"] + kept + ["full,llama-3-8b,8,2", "bad,no-such-model,8,"])
    falls = dict(zip(page.texts("#overview tbody th a, #overview tbody th:not(:has(a))"),
                     page.texts("#overview td.moved")))
    slowed = sorted(["slow", "slower"], key=lambda name: number(falls[name]))
    page.one("#overview th.moved").click()
    assert page.texts("#overview tbody th a, #overview tbody th:not(:has(a))") == [
        "bad", "full", *slowed, "same", "new"]


def test_a_click_loads_the_plan_with_its_own_job(page):
    page.shardplan("sweep", "-o", "a.csv", **WORKED)
    page.shardplan("sweep", "-o", "b.csv", **QWEN)
    page.open("a.csv", "b.csv", "--quick")
    page.agrees_with_eval(plan="a.csv:1")
    page.set(hbm_gib=500)
    marks = {"b.csv": "#job-2 .scatter circle.recommended", "a.csv": "#job-1 .plans tr:nth-child(5) a"}
    for result, selector in marks.items():
        page.one(selector).click()
        page.agrees_with_eval(plan=f"{result}:{page.texts(selector)[0].split()[0]}")
        assert page.is_in_view("#whatif-panel .plan")


def test_a_click_loads_the_plan_under_its_own_trainer(page):
    page.shardplan("sweep", "-o", "r.csv", **SEARCH_ALL)
    page.open("r.csv", "--quick")
    rows = read_csv(page.folder / "r.csv")
    assert page.columns["framework"] == rows[0]["framework"] != rows[-1]["framework"]
    page.one(".plans tr:last-child a").click()
    assert page.columns["framework"] == rows[-1]["framework"]
    assert page.columns["peak_gib"] == pytest.approx(float(rows[-1]["peak_gib"]), abs=0.00051)


def test_back_from_a_plan_returns_to_the_table(page):
    page.shardplan("sweep", "-o", "r.csv", **QWEN)
    page.open("r.csv", "--quick")
    row = ".plans tr:nth-child(3) a"
    page.one(row).click()
    address = page.browser.current_url
    assert not page.is_in_view(row)
    page.browser.back()
    page.wait_for(lambda: page.is_in_view(row))
    page.visit(address)
    page.agrees_with_eval(plan="r.csv:3")
    assert page.is_in_view("#whatif-panel .plan")


def test_the_table_sorts_numbers_as_numbers(page):
    page.shardplan("sweep", "-o", "r.csv", **dict(QWEN, cards="8..128", max_rows=40))
    page.open("r.csv", "--quick")
    rates = sorted(float(row["tokens_per_s"]) for row in read_csv(page.folder / "r.csv"))
    for expected in rates, rates[::-1]:
        page.one(".plans th:nth-child(4)").click()
        assert list(map(number, page.texts(".plans td:nth-child(4)"))) == pytest.approx(expected, abs=0.55)


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_a_phone_cuts_nothing_off(page, lang):
    for name, cluster in ("a", "h100"), ("b", "ascend-910c"):
        page.shardplan("sweep", "-o", f"{name}.csv", name=name * 60, **dict(LONG_ID, cluster=cluster))
    page.open("a.csv", "b.csv", "--previous", "b.csv", "--previous", "a.csv", "--quick", lang=lang)
    page.reopen_in_frame(width=390)
    assert page.all("#side-by-side") and "-full-so-sa" in page.texts(".plans a")[0]
    assert page.run("""
        const parts = document.querySelectorAll("html, main :not(svg *, input, select, option)");
        return [...parts]
        .filter(part => part.getBoundingClientRect().right > document.documentElement.clientWidth + 0.5
                        || (part.clientWidth > 0 && part.scrollWidth > part.clientWidth + 1
                            && !part.closest(".chart, .bars")))
        .map(part => part.outerHTML.slice(0, 80))""") == []


def test_a_wide_table_does_not_shrink_the_print(page):
    wide = "min:exposed_comm_s,min:inter_traffic_gib,min:comm_buffer_gib,min:exposed_sharding_s,min:bubble_s"
    heights = []
    for settings in QWEN, dict(LONG_ID, objectives=wide):
        page.shardplan("sweep", "-o", "r.csv", **settings)
        page.open("r.csv", "--quick")
        text, words = page.printed()
        heights.append(words["Planning"])
    assert heights[1] == pytest.approx(heights[0], rel=0.01)
    last_cell = page.texts(".plans td:last-child")[0]  # which may wrap anywhere
    assert "".join(last_cell.split()) in "".join(text.split("Ranked plans")[1].split())


def test_the_print_has_the_rows_as_they_are_sorted(page):
    page.shardplan("sweep", "-o", "r.csv", **dict(QWEN, cards="8..128"))
    page.open("r.csv", "--quick")
    page.one(".plans th:nth-child(4)").click()
    table = page.printed()[0].split("Ranked plans")[1]
    assert re.findall(r"c\d+-fsdp\S+", table) == page.texts(".plans a")
    assert f"/ {len(read_csv(page.folder / 'r.csv')):,} rows" in table


def luminance(colour):
    """WCAG 2's, of rgb(r, g, b)."""
    channels = [int(value) / 255 for value in re.findall(r"\d+", colour)[:3]]
    linear = [value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_can_be_read_in_either_theme(page, scheme):
    rows = ["a,llama-3-8b,16,", "b,llama-3-8b,8,"]
    two_nights(page, rows, [rows[0], "b,llama-3-8b,8,2"])
    page.reopen_in_frame(scheme=scheme)
    pairs = page.run("""const ground = part => {
            const colour = getComputedStyle(part).backgroundColor;
            return colour === "rgba(0, 0, 0, 0)" ? ground(part.parentElement) : colour;
        };
        return [...new Set([...document.querySelectorAll("body :not(script, option, svg *)")]
            .filter(part => [...part.childNodes].some(node => node.nodeType === 3 && node.data.trim()))
            .map(part => getComputedStyle(part).color + ";" + ground(part)))]""")
    paper = page.run("return getComputedStyle(document.getElementById('overview')).backgroundColor")
    assert (luminance(paper) < 0.1) == (scheme == "dark")
    for pair in pairs:
        ink, ground = map(luminance, pair.split(";"))
        assert (max(ink, ground) + 0.05) / (min(ink, ground) + 0.05) >= 4.4, pair
