"""Comparing in the browser."""

import random
from collections import Counter

from support.browser import state_of
from support.sites import BREAK, FAILS, SITE_URL, SLOWER, published, store

ROWS = """(sections) => sections.flatMap((section) =>
    [...section.querySelectorAll("a.name")].map((link) => [link.href, section.dataset.verdict]))"""


def both_verdicts(user, site, base, head):
    """How often each (browser's, command's) pair of verdicts occurs. Both must have the same rows."""
    user.open("compare.html", {"base": site.commits[base], "head": site.commits[head]})
    rows = [
        (state_of(url), verdict)
        for url, verdict in user.unfold().eval_on_selector_all("[data-verdict]", ROWS)
    ]
    ours = {(row["name"], row.get("p.n"), row["metric"], row["machine"]): verdict for row, verdict in rows}
    answer = site.repo.run("compare", site.commits[base], site.commits[head], "--format", "json").json
    theirs = {
        (row["benchmark"], row["params"].get("n"), row["metric"], row["machine"]): row["verdict"]
        for row in answer["rows"]
    }
    assert ours.keys() == theirs.keys()
    return Counter((verdict, theirs[key]) for key, verdict in ours.items())


def contradictions(counts):
    return [pair for pair in counts if pair[0] != pair[1] and "inconclusive" not in pair]


def test_on_clear_data_the_verdicts_are_the_command_s(story, visit):
    user = visit(story)
    pairs = [
        (SLOWER - 1, SLOWER + 1),
        (SLOWER + 1, SLOWER - 1),
        (BREAK - 1, BREAK),
        (FAILS - 1, FAILS),
        (FAILS, 50),
        (-2, -1),
    ]
    counts = sum((both_verdicts(user, story, *pair) for pair in pairs), Counter())
    verdicts = ("regression", "improvement", "unchanged", "inconclusive", "failed", "fixed")
    assert set(counts) - {("inconclusive", "unchanged")} == {(verdict, verdict) for verdict in verdicts}


def test_on_a_noisy_runner_no_verdict_contradicts_the_command(repo, tmp_path, visit):
    chance, commits, runs = random.Random(5), repo.commits(50), []
    levels = [10 ** chance.uniform(-6, 0) for _ in range(25)]
    for at, commit in enumerate(commits):
        load = chance.choice([1, 1, 1, 0.8, 1.25]) * chance.gauss(1, 0.02)
        levels = [
            level * (chance.choice([0.5, 0.9, 1.1, 2]) if chance.random() < 0.04 else 1) for level in levels
        ]
        results = []
        for row, level in enumerate(levels):
            value = level * load * chance.gauss(1, 0.002 * (row + 1)) * (1.6 if chance.random() < 0.01 else 1)
            result = {"benchmark": f"b{row}", "value": value}
            if row % 5 == 0:
                result |= {"metric": "rate", "unit": "ops/s", "better": "higher", "value": 1 / value}
            fate = chance.choices(["ok", "failed", "skipped", None], [20 + 500 * (row > 5), 3, 3, 3])[0]
            results += [result if fate == "ok" else result | {"value": None, "status": fate}] if fate else []
        run = {"commit": commit, "machine": "ci", "results": results}
        runs.append(run | {"results": results[:9], "failure": "It timed out."} if at == 40 else run)
        runs += [run | {"machine": "rare"}] if at == 30 else []
    store(repo, runs)
    site = published(repo, commits, tmp_path / "site")
    user = visit(site)
    pairs = [(0, 1), (29, 30), (39, 40), *(chance.sample(range(50), 2) for _ in range(8))]
    counts = sum((both_verdicts(user, site, *pair) for pair in pairs), Counter())
    assert contradictions(counts) == []
    assert all(
        counts[verdict, verdict] > 5 for verdict in ("regression", "improvement", "unchanged", "failed")
    )


def test_counts_come_first_unchanged_rows_are_folded_and_markdown_is_copied(story, visit):
    user = visit(story, served=True, permissions=["clipboard-read", "clipboard-write"])
    page = user.open("compare.html")
    for side, revision in (("Base", "v2.0"), ("Head", story.commits[50][:8])):
        page.get_by_label(side).fill(revision)
        page.keyboard.press("Enter")
        user.settle()
    assert user.texts(".tallies li") == ["6Worse", "0Better", "0Inconclusive", "10Unchanged"]
    assert len(user.texts(".change")) == 6
    head = story.commits[50][:8]
    page.get_by_role("searchbox").fill("n=1000")
    assert "of the 2 of 16 series that match" in user.settle().inner_text("main")
    page.get_by_role("button", name="Copy as Markdown").click()
    page.get_by_text("Copied").wait_for()
    title, _, heads, _, *rows = page.evaluate("navigator.clipboard.readText()").splitlines()
    assert (
        title == f"**[v2.0 → {head}]({SITE_URL}compare.html#base=v2.0&head={head})**: 6 worse, 10 unchanged"
    )
    assert heads == "| Benchmark | Before | After | Change | Verdict |"
    assert len(rows) == 6 and all(row.startswith(r"| lists.Sort.time\_sort(n=") for row in rows)
    user.back()
    user.click(page.get_by_role("button", name="Swap"))
    assert user.texts(".tallies li")[:2] == ["0Worse", "6Better"]
    user.back()
    assert user.texts(".tallies li")[:2] == ["6Worse", "0Better"]


def test_two_machines_are_compared_at_one_commit(story, visit):
    user = visit(story)
    user.open("compare.html", {"mode": "machines", "commit": story.commits[30]})
    assert user.texts(".tallies li") == ["7Worse", "0Better", "0Inconclusive", "1Unchanged"]
    user.click(user.page.get_by_role("button", name="Swap"))
    assert user.texts(".tallies li")[:2] == ["0Worse", "7Better"]
