"""`--bench` reaches a harness in its own terms, and never loses a benchmark on the way."""

import random
import re
import sys

import pytest
from measure.toy import toy_history

from benchpages.config.ci import RunSettings
from benchpages.errors import InputError
from benchpages.measure.filters import exact_names, harness_filter
from benchpages.measure.harness import Effort, Harness, find_sh
from benchpages.measure.selection import Benchmarks


@pytest.mark.parametrize(
    ("syntax", "pattern", "expected"),
    [
        ("go", "", ""),
        ("go", "BenchmarkSort/quick", "BenchmarkSort"),
        ("go", "heap", "heap|./heap|././heap"),
        ("go", exact_names(["BenchmarkA/x", "BenchmarkA/y", "BenchmarkB"]), "BenchmarkA|BenchmarkB"),
        ("pytest", "tests/test_a.py::TestB::test_c", "TestB and test_c"),
        ("pytest", "tests/test_a.py", "test_a and py"),
        ("pytest", "sort|^sum$", "sort or sum"),
        ("pytest", "sort|not", ""),
        ("pytest", "test_(a|b)", ""),
        ("criterion", exact_names(["copy/naive-way", "fib (10)"]), "copy/naive.way|fib .10."),
        ("libtest", exact_names(["sort::heap", "sort::quick"]), "sort::"),
        ("libtest", "--list", ""),
        ("vitest", "a.bench.js > sorting > slow", "slow|sorting$"),
        ("vitest", "a.bench.js", ""),
    ],
)
def test_a_pattern_in_each_harnesss_terms(syntax, pattern, expected):
    assert harness_filter(pattern, syntax) == expected


def test_a_filter_passes_every_name_that_its_pattern_matches():
    rng = random.Random(1)
    pieces = [*"aab./-|?*+()^$", r"\.", r"\(", r"\|", r"\w", "[ab]", "{0}", ".*", "(?i)"]
    names = ["".join(rng.choices("aAb./-(|", k=rng.randint(1, 5))) for _ in range(200)]
    narrowed = 0
    for _ in range(3000):
        pattern = "".join(rng.choices(pieces, k=rng.randint(1, 5)))
        try:
            wanted = [*filter(re.compile(pattern).search, names)]
        except re.error:
            continue
        regex, text = harness_filter(pattern, "criterion"), harness_filter(pattern, "libtest")
        narrowed += bool(regex and wanted)
        assert all(re.search(regex, name) and text in name for name in wanted), pattern
    assert narrowed > 200


def test_suspects_alone_are_measured_again_only_by_a_command_that_has_a_filter(tmp_path):
    for syntax, expected in (("go", exact_names(["a"])), ("", "")):
        harness = Harness(RunSettings(command="true", filter=syntax), tmp_path, tmp_path, Effort())
        assert harness.narrowed(Benchmarks(), ["a"]).pattern == expected


def test_the_whole_suite_is_run_once_the_filter_is_seen_to_miss(repo, tmp_path):
    heard = tmp_path / "heard"
    script = f"""echo "[$BENCH_PATTERN]" >> {heard}
    test -z "$BENCH_PATTERN" && sh -e bench.sh"""
    commits = toy_history(
        repo, [1, 2], **{"benchpages.toml": f"[run]\nfilter = 'libtest'\ncommand = '''{script}'''"}
    )
    assert repo.run("run", *commits, "--bench", "work").out.endswith("Measured 2 commits.\n")
    assert heard.read_text().split() == ["[work]", "[]", "[]"]
    assert {point["benchmark"] for point in repo.export()} == {"work"}


@pytest.mark.skipif(sys.platform == "win32", reason="It lays out Git for Windows by hand.")
def test_on_windows_sh_is_the_one_beside_git(tmp_path, monkeypatch):
    programs = tmp_path / "Git/mingw64/libexec/git-core"
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="Install Git for Windows"):
        find_sh(programs)
    (tmp_path / "Git/bin").mkdir(parents=True)
    (tmp_path / "Git/bin/sh.exe").touch()
    assert find_sh(programs) == str(tmp_path / "Git/bin/sh.exe")
