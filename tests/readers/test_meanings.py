"""What is settled when a run is read: which metrics have a direction, and how units are shown."""

import pytest
from readers.reading import DATA, runs, text_of

from benchpages.config.settings import Settings
from benchpages.history.build import history_of_runs
from benchpages.units import readable


def table_of(content):
    [table] = history_of_runs(runs(content), Settings()).tables
    return table


@pytest.mark.parametrize(
    ("file", "metrics"),
    [
        ("written/jmh.json", {"gc.alloc.rate (avgt)", "gc.count (avgt)"}),
        ("written/Shop.Cart-report.csv", {"Gen0Collects"}),
        ("written/gungraun.txt", {"l1_hits", "ll_hits"}),
        ("written/transformers.json", {"gpu_utilization_mean"}),
        ("written/vllm.json", set()),
        ("written/own.json", set()),
        ("go-deaths/ok.txt", {"hit-ratio"}),
        ("google-console.txt", {"calls", "each", "heap", "hit ratio", "rows"}),
        ("pytest-benchmark.json", {"swaps"}),
        ("perf-stat.jsonl", {"context-switches", "cpu-migrations"}),
    ],
)
def test_metrics_with_no_direction(file, metrics):
    table = table_of(DATA / file)
    assert {table.series[row].metric for row in table.undirected} == metrics


def test_of_k6s_figures_only_costs_and_gains_have_a_direction():
    table = table_of(DATA / "k6-handle-summary.json")
    directed = {
        (one.benchmark, one.metric) for row, one in enumerate(table.series) if row not in table.undirected
    }
    assert {name for name, metric in directed if metric == "rate"} == {
        "checks",
        "http_req_failed",
        "http_reqs",
        "iterations",
    }
    assert {metric for _name, metric in directed} == {"rate", "avg", "med", "p(90)", "p(95)"}


def test_gos_unit_line_gives_a_direction():
    assert not table_of("Unit hit-ratio better=lower\n" + text_of("go-deaths/ok.txt")).undirected


def test_gos_time_for_each_of_something_says_so():
    table = table_of(DATA / "go-deaths/ok.txt")
    [row] = [row for row, one in enumerate(table.series) if one.metric == "ms/gunit"]
    assert readable(table.points.values[row, 0], table.shown_unit(row)) == "2.5 ms/gunit"


def test_a_size_is_shown_as_it_was_given():
    table = table_of("name,value,unit\na,150,MB\nb,150,MiB\n")
    assert table.units == ["B", "B"]
    assert [readable(table.points.values[row, 0], table.shown_unit(row)) for row in (0, 1)] == [
        "150 MB",
        "150 MiB",
    ]
