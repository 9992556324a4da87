import json
import shutil
from statistics import median

import pytest
from readers.reading import DATA, json_of, refusal, results, runs, text_of, values

COPY = "copy/a long function name(input=64)"


def test_libtest_has_times_throughput_and_failures():
    assert values(DATA / "libtest.txt") == {
        "tests::chatty time": 3.12e-9,
        "tests::copy time": 131.02e-9,
        "tests::copy throughput": 31267e6,
        "tests::panics time": "failed",
    }


def test_thousands_separators_and_zero():
    found = results(
        "test a ... bench:  13,967,756.30 ns/iter (+/- 1,000.5)\ntest b ... bench: 0 ns/iter (+/- 0)\n"
    )
    assert found["a time"].value == pytest.approx(0.0139677563)
    assert found["a time"].spread == pytest.approx((0.0139667558, 0.0139687568))
    assert (found["b time"].value, found["b time"].status) == (0, "ok")


def test_a_benchmark_may_print_before_its_figures():
    assert values("test a b ... warming\nwarming\nbench:  13 ns/iter (+/- 0)\n") == {"a b time": 13e-9}


def test_one_name_in_two_targets_is_two_series(caplog):
    assert values("test a ... bench: 1 ns/iter (+/- 0)\ntest a ... bench: 2 ns/iter (+/- 0)\n") == {
        "a time": 1e-9,
        "a(occurrence=2) time": 2e-9,
    }
    assert "several benchmarks are called 'a'" in caplog.text


def test_libtest_events():
    events = [
        {"type": "suite", "event": "started"},
        {"type": "bench", "name": "a", "median": 61.5, "deviation": 1, "mib_per_second": 20},
        {"type": "test", "name": "b", "event": "failed"},
        {"type": "suite", "event": "failed"},
    ]
    assert values("\n".join(map(json.dumps, events))) == {
        "a time": 61.5e-9,
        "a throughput": 2e7,
        "b time": "failed",
    }
    assert "cut off" in refusal("\n".join(map(json.dumps, events[:2])))


def test_criterion_text_has_long_names_throughput_and_a_panic():
    found = results(DATA / "criterion.txt")
    assert found["fib 10 time"].value == pytest.approx(118.15e-9)
    assert found[f"{COPY} time"].spread == pytest.approx((45.621e-9, 61.357e-9))
    # Its three figures are in two units.
    assert found[f"{COPY} throughput"].spread == pytest.approx((994.75 * 2**20, 1.3065 * 2**30))
    assert found["panics time"].status == "failed"
    assert len(found) == 7


def test_criterion_without_its_progress_lines_gives_the_same():
    quiet = "".join(line for line in text_of("criterion.txt").splitlines(True) if "Benchmarking" not in line)
    assert values(quiet) | {"panics time": "failed"} == values(DATA / "criterion.txt")


def test_criterion_elements_and_other_measurements():
    text = "sum  time:   [8 cycles 9 cycles 10 cycles]\n  thrpt:  [999 Kelem/s 1.5 Melem/s 2 Melem/s]\n"
    assert values(text) == {"sum cycles": 9, "sum throughput": 1.5e6}


def test_one_output_may_hold_both_harnesses():
    both = values(text_of("libtest.txt") + text_of("criterion.txt"))
    assert both == values(DATA / "libtest.txt") | values(DATA / "criterion.txt")


def test_criterions_folder_is_one_run_of_new_medians_under_the_texts_names():
    found = results(DATA / "criterion")
    estimates = json_of("criterion/fib 10/new/estimates.json")
    assert found["fib 10 time"].value == pytest.approx(estimates["median"]["point_estimate"] / 1e9)
    assert found[f"{COPY} throughput"].value == pytest.approx(64 / found[f"{COPY} time"].value, rel=1e-3)
    assert len(found) == 3
    assert found.keys() <= values(DATA / "criterion.txt").keys()


def test_a_cut_off_file_in_criterions_folder_is_an_error(tmp_path):
    shutil.copytree(DATA / "criterion", tmp_path / "criterion")
    (tmp_path / "criterion/fib 10/new/sample.json").write_text('{"iters": [1, ')
    assert "sample.json: is cut off" in refusal(tmp_path)


def test_cargo_criterions_messages():
    message = {"reason": "benchmark-complete", "id": "sum/8", "unit": "ns", "iteration_count": [1, 2, 4]}
    message |= {"measured_values": [10, 22, 48], "throughput": [{"per_iteration": 8, "unit": "elements"}]}
    [run] = runs('{"reason": "group-complete"}\n' + json.dumps(message))
    assert [result.value for result in run.results] == pytest.approx(
        [11e-9, 8 / median([10e-9, 11e-9, 12e-9])]
    )


@pytest.mark.parametrize(
    "line",
    [
        "test b ... bench: 1.2.3 ns/iter (+/- 1)\n",
        "test b ... bench: 12 ns/iter (+/",
        "test b ... ",
        "b  time:   [1 ns 2 ns",
        "b  time:   [1 ns x ns 3 ns]\n",
        "Benchmarking b: Warming up for 3 s\n",
    ],
)
def test_a_garbled_or_cut_off_line_is_named(line):
    assert refusal("test a ... bench: 1 ns/iter (+/- 0)\n" + line).startswith("out:2: ")


def test_output_that_stops_between_tests_is_refused():
    assert "cut off" in refusal("running 2 tests\ntest a ... bench: 1 ns/iter (+/- 0)\n")


def test_progress_lines_may_run_ahead_of_the_results():
    lines = text_of("criterion.txt").partition("Benchmarking panics")[0].splitlines(keepends=True)
    ahead = "".join(sorted(lines, key=lambda line: not line.startswith("Benchmarking")))
    assert values(ahead) == values("".join(lines))


def test_a_log_line_that_starts_with_test_is_no_benchmark():
    assert values("test data ... loaded\ntest a ... bench: 1 ns/iter (+/- 0)\n") == {"a time": 1e-9}


def test_a_crash_between_benchmarks_is_told(caplog):
    assert values("a  time:   [1 ns 2 ns 3 ns]\nerror: bench failed\n") == {"a time": 2e-9}
    assert "results may be missing" in caplog.text
