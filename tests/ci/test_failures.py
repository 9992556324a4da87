"""A benchmark that begins to fail is an alert, and only costs fail the gate."""

import json
from xml.etree import ElementTree

from ci.events import on_main
from measure.toy import toy_history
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


def test_a_failure_reaches_its_owner_and_the_webhook_once_even_if_it_proves_older(
    repo, hosting, on_gitlab, monkeypatch
):
    rules = (
        'rule = [{benchmark = "BenchmarkB", labels = ["cart"]}, {benchmark = "BenchmarkA", labels = ["a"]}]'
    )
    commits = [repo.commit(files={"benchpages.toml": rules}), *repo.commits(2)]
    hosting.merged = {commits[1]: 5}
    monkeypatch.setenv("BENCHPAGES_WEBHOOK", f"{hosting.url}/hooks/key")
    repo.run("push-results", DEATHS / "ok.txt", "--commit", commits[0])
    checkout = on_gitlab(commits[2])
    monkeypatch.setenv("CI_JOB_URL", "https://host.invalid/jobs/9")
    for commit in (commits[2], commits[1]):
        repo.run("push-results", DEATHS / "panic.txt", "--commit", commit)
        checkout.run("comment", "--open-issues", "--notify")
    (issue,), (sent,) = hosting.issues, hosting.chat
    assert (issue["state"], issue["labels"]) == ("open", "cart")
    assert "one of 2 commits" in issue["body"] and "It came from !5." in issue["body"]
    assert "(https://host.invalid/jobs/9)" in issue["body"]
    assert sent["content"].startswith(f"3 benchmarks began to fail at {commits[0][:8]}..{commits[2][:8]}")
    assert "index out of range" in sent["content"]


def test_a_crash_that_costs_no_benchmark_of_the_base_fails_the_gate_unless_the_base_has_it(repo, tmp_path):
    broken = tmp_path / "broken.txt"
    broken.write_text((DEATHS / "ok.txt").read_text() + (DEATHS / "build.txt").read_text())
    repo.run("push-results", DEATHS / "ok.txt", "--commit", repo.commits(2)[0])
    assert "failed to build" in repo.run("comment", broken, "--fail-on-regression", status=1).out
    assert "(the command)" in repo.run("compare", "HEAD~", broken, "--fail-on-regression", status=1).out
    repo.run("compare", broken, broken, "--fail-on-regression")


def test_a_run_that_dies_before_it_names_its_environment_fails_the_environments_in_use(repo):
    commits = repo.commits(5)
    repo.push({"given_up": 1}, "--commit", commits[0], env={"python": "3.8"})
    repo.push({"work": 1}, "--commit", commits[1], env={"python": "3.13"})
    for commit in commits[2:4]:
        repo.push({}, "--commit", commit, error="the build failed")
    said = repo.run("changes", "--fail-on-regression", status=1).out
    assert f"{commits[2][:8]} " in said and "work: the harness failed: the build failed" in said
    assert "given_up" not in said
    repo.run("compare", commits[1], commits[3], "--fail-on-regression", status=1)
    repo.push({"work": 1}, "--commit", commits[4], env={"python": "3.13"})
    repo.run("changes", "--fail-on-regression")


def test_a_command_that_fails_keeps_the_reason_that_its_harness_gave(repo):
    base, head = toy_history(repo, [1, 1])
    repo.run("push-results", DEATHS / "ok.txt", "--commit", base)
    repo.run("run", head, "--output=-", f"--command=cat '{DEATHS / 'panic.txt'}'; exit 2", status=1)
    assert repo.run("changes").out.count("index out of range") == 3
