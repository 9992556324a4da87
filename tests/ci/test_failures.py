"""A benchmark that begins to fail is an alert, and only costs fail the gate."""

import json
from xml.etree import ElementTree

from ci.events import on_main
from readers.reading import DATA, json_of

DEATHS = DATA / "go-deaths"


def test_compare_shows_why_a_benchmark_failed_and_what_was_not_reached(repo):
    outcome = repo.run(
        "compare",
        DEATHS / "ok.txt",
        DEATHS / "panic.txt",
        "--fail-on-regression",
        "--format",
        "json",
        status=1,
    )
    failed = {row["benchmark"]: row["reason"] for row in outcome.json["rows"] if row["verdict"] == "failed"}
    assert failed.keys() == {"BenchmarkB", "BenchmarkCart/size-100", "BenchmarkCart/size-1000"}
    assert all("index out of range" in reason for reason in failed.values())
    assert "no database" in repo.run("compare", DEATHS / "ok.txt", DEATHS / "fatal.txt").out


def test_a_metric_with_no_direction_fails_the_gate_only_once_a_rule_gives_it_one(repo, tmp_path):
    report = json_of("written/jmh.json")
    report[0]["secondaryMetrics"]["gc.alloc.rate"] |= {"rawData": [[840, 841, 842]]}
    (tmp_path / "head.json").write_text(json.dumps(report))
    gate = "compare", DATA / "written/jmh.json", tmp_path / "head.json", "--fail-on-regression", "--no-stats"
    assert "neither more nor less is better" in repo.run(*gate).out
    (repo.path / "benchpages.toml").write_text('[[rule]]\nmetric = "gc.alloc.rate *"\nbetter = "lower"\n')
    repo.run(*gate, status=1)


def test_compare_shows_megabytes_as_given_and_its_json_keeps_bytes(repo, tmp_path):
    (tmp_path / "size.csv").write_text("name,value,unit\nwheel,150,MB\n")
    both = "compare", tmp_path / "size.csv", tmp_path / "size.csv"
    assert "150 MB" in repo.run(*both).out
    assert repo.run(*both, "--format", "json").json["rows"][0]["unit"] == "B"


def test_a_failure_on_main_is_in_changes_the_feed_and_one_issue_until_it_ends(
    repo, hosting, on_github, tmp_path
):
    commits = repo.commits(4)
    for commit, log in zip(commits, ("ok.txt", "panic.txt", "panic.txt"), strict=False):
        repo.run("push-results", DEATHS / log, "--commit", commit)
    changes = repo.run("changes").out
    assert commits[1][:8] in changes and changes.count("index out of range") == 3
    assert repo.run("changes", "--format", "json").json == []
    repo.run("publish", "-o", tmp_path / "site")
    titles = ElementTree.parse(tmp_path / "site/regressions.xml").iterfind(".//{*}entry/{*}title")
    assert [title.text for title in titles] == [f"BenchmarkB, and 2 more, began to fail at {commits[1][:8]}"]
    checkout = on_github(on_main(repo))
    assert [checkout.run("comment", "--open-issues").out for _ in "12"] == [
        "Opened 1 issue.\n",
        "Opened 0 issues.\n",
    ]
    [issue] = hosting.issues
    assert issue["title"] == f"3 benchmarks began to fail at {commits[1][:8]}"
    checkout.run("push-results", DEATHS / "ok.txt", "--commit", commits[3])
    checkout.run("comment", "--open-issues")
    assert issue["state"] == "closed"
