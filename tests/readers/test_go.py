import pytest
from readers.reading import DATA, refusal, results, runs, text_of, values

A, B = "package=example.org/shop/a", "package=example.org/shop/b"


def test_every_metric_has_its_own_unit_and_direction():
    found = results(DATA / "go.txt")
    figures = {
        metric: (result.value, result.unit, result.better)
        for metric in ("time", "throughput", "memory", "allocs")
        for result in [found[f"BenchmarkEncode({A}) {metric}"]]
    }
    assert figures == {
        "time": (pytest.approx(154.7e-9), "s", "lower"),
        "throughput": (pytest.approx(413.78e6), "B/s", "higher"),
        "memory": (64, "B", "lower"),
        "allocs": (1, "allocs/op", "lower"),
    }


def test_one_name_in_two_packages_is_two_series():
    found = values(DATA / "go.txt")
    assert (found[f"BenchmarkEncode({A}) time"], found[f"BenchmarkEncode({B}) time"]) == (154.7e-9, 725.8e-9)


def test_a_name_is_the_same_when_its_package_is_alone_in_the_file():
    alone = "goos" + text_of("go.txt").rpartition("goos")[2]
    assert values(alone).items() <= values(DATA / "go.txt").items()


def test_names_hold_commas_and_slashes_and_custom_metrics_are_kept():
    found = values(DATA / "go.txt")
    assert found[f"BenchmarkSizes(size=10, kind=a,b, {A}) hit-ratio"] == 0.93
    assert found[f"BenchmarkSizes/block-16({A}) p99-ns"] == 120e-9


def test_a_benchmark_may_print_between_its_name_and_its_numbers():
    found = values(DATA / "go.txt")
    assert (found[f"BenchmarkChatty({A}) time"], found[f"BenchmarkDots({A}) time"]) == (158.6e-9, 75.78e-9)


@pytest.mark.parametrize("file", ["go.txt", "go-events.json"])
def test_failures_and_panics_are_failed_points_but_their_parents_are_not(file):
    assert {name for name, value in values(DATA / file).items() if value == "failed"} == {
        f"BenchmarkBroken({A}) time",
        f"BenchmarkLate(n=1, {A}) time",
        f"BenchmarkPanics({B}) time",
    }


def test_events_give_the_series_that_text_gives():
    events = values(DATA / "go-events.json")
    assert events.pop(f"BenchmarkSkipped({A}) time") == "skipped"
    assert events.keys() == {
        name for name in values(DATA / "go.txt") if not name.endswith(("memory", "allocs"))
    }


def test_count_10_is_ten_samples():
    [result] = results(
        "".join(f"BenchmarkSort-8 \t 100 \t {n} ns/op\n" for n in [*range(1, 10), 500])
    ).values()
    assert (result.benchmark, result.count, len(result.samples)) == ("BenchmarkSort", 10, 10)
    assert result.value == pytest.approx(5.5e-9)


def test_a_number_that_ends_a_name_is_no_cpu_count_on_one_cpu():
    assert values(DATA / "go-one-cpu.txt").keys() <= values(DATA / "go.txt").keys()
    assert f"BenchmarkSizes/block-32({A}) time" in values(DATA / "go-one-cpu.txt")


def test_sub_benchmarks_alone_lose_their_cpu_count_too():
    assert list(values("BenchmarkSum/a-16-8 1 5 ns/op\nBenchmarkSum/a-32-8 1 6 ns/op\n")) == [
        "BenchmarkSum/a-16 time",
        "BenchmarkSum/a-32 time",
    ]


def test_a_list_of_cpu_counts_is_a_param():
    found = results(DATA / "go-cpu-list.txt")
    assert found[f"BenchmarkEncode(cpu=1, {A}) time"].samples == (139.8e-9, 332.3e-9)
    assert found[f"BenchmarkSizes/block-16(cpu=2, {A}) time"].samples == (89.23e-9, 240.7e-9)


def test_a_package_outside_a_module_loses_its_absolute_path():
    assert list(values("pkg: _/home/ci/shop\nBenchmarkSort 1 5 ns/op\nPASS\n")) == [
        "BenchmarkSort(package=shop) time"
    ]


def test_a_unit_line_gives_the_direction():
    found = results("Unit hits better=higher\nBenchmarkGet-2 1 5 ns/op 7 hits 0 B/op\n")
    assert (found["BenchmarkGet hits"].better, found["BenchmarkGet memory"].value) == ("higher", 0)


def test_the_cpu_is_recorded():
    assert runs(DATA / "go.txt")[0].hardware == {"cpu": "AMD EPYC", "arch": "amd64", "os": "linux"}


def test_log_lines_about_benchmarks_are_no_results():
    log = "Benchmarking 3 packages\nBenchmarkSort starts 4 workers\n    a_test.go:5: BenchmarkOld 1 9 ns/op\n"
    assert values(log + "BenchmarkSort-2 1 5 ns/op\n") == {"BenchmarkSort time": 5e-9}


@pytest.mark.parametrize(
    "line",
    [
        "BenchmarkB-2 \t 100 \t 1.2.3 ns/op\n",
        "BenchmarkB-2 100 1,234 ns/op 5 B/op\n",
        "BenchmarkB-2 \t 100 \t 12 ns/op \t 48\n",
        "BenchmarkB-2 100 12\n",
        "BenchmarkB-2 \t",
        "BenchmarkB-2 \t 100 \t 12 ns/o",
    ],
)
def test_a_garbled_or_cut_off_line_is_named(line):
    assert refusal("BenchmarkA-2 \t 100 \t 5 ns/op\n" + line).startswith("out:2: ")


def test_events_that_stop_early_are_refused():
    events = text_of("go-events.json")
    assert "cut off" in refusal("".join(events.splitlines(keepends=True)[:12]))
    assert "cut off" in refusal(events[: events.index("ns/op") + 5])


def test_a_package_that_does_not_build_is_told(caplog):
    assert values("FAIL\texample.org/shop/c [build failed]\n" + text_of("go.txt")) == values(DATA / "go.txt")
    assert "example.org/shop/c are missing" in caplog.text


@pytest.mark.parametrize("sizes", [[100], [1], [100, 1000], [8, 64], [1, 2, 4]])
def test_sub_benchmarks_alone_on_one_cpu_keep_their_numbers(sizes):
    text = "".join(f"BenchmarkCart/size-{size} 1 5 ns/op\n" for size in sizes)
    assert list(values(text)) == [f"BenchmarkCart/size-{size} time" for size in sizes]
