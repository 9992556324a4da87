import gzip
import json
import random

import pytest
from support.profiles import folded, own_weights, stacks_of, unpacked

from benchpages.profiles import stored
from benchpages.profiles.difference import difference
from benchpages.profiles.limits import UnreadableError
from benchpages.profiles.model import PRUNED
from benchpages.profiles.reading import read_profile
from benchpages.profiles.tree import combined


def figures(found):
    return [(one.function.label, one.before, one.after) for one in found.functions]


def test_each_side_is_scaled_to_its_value_whatever_its_number_of_samples():
    found = difference(folded({"main;a": 800, "main;b": 200}), folded({"main;a": 8, "main;b": 7}), 10, 15)
    assert figures(found) == [("b", 2, 7), ("a", 8, 8)]
    assert [(one.function.name, one.before, one.after) for one in found.frames] == [
        ("main", 0, 0),
        ("a", 8, 8),
        ("b", 2, 7),
    ]


def test_a_function_names_the_caller_under_which_it_gained():
    found = difference(folded({"a;sort": 9, "b;sort": 1}), folded({"a;sort": 9, "b;sort": 3}), 10, 12)
    assert found.functions[0].caller.name == "b"


def test_another_checkout_and_shifted_lines_make_no_function_new():
    before = folded({"f (/ci/1/lib/a/util.py:3)": 1, "g (/ci/1/main.py:1)": 1})
    after = folded({"f (lib/b/util.py:1)": 2, "f (/x/a/util.py:30)": 1, "g (/x/main.py:7)": 1})
    before_too = folded({"f (lib/a/util.py:3)": 1, "f (lib/b/util.py:1)": 2, "g (main.py:1)": 1})
    assert [row[1:] for row in figures(difference(before_too, after, 4, 4))] == [(2, 2), (1, 1), (1, 1)]
    assert [row[1:] for row in figures(difference(before, after, 2, 4))] == [(0, 2), (1, 1), (1, 1)]


def test_two_profilers_are_warned_of():
    [note] = difference(folded({"a": 1}), read_profile(unpacked("shop.pstats"), ""), 1, 1).notes
    assert "folded and the other pstats" in note


def test_repeats_weigh_alike():
    weights = own_weights(combined([folded({"a": 1000}), folded({"b": 1})]))
    assert weights["a"] == weights["b"]


def test_a_large_profile_is_pruned_to_fit_and_keeps_a_scattered_function_s_time():
    rng = random.Random(0)
    names = [f"function_{rng.getrandbits(40):x}" for _ in range(3000)]
    stacks = {";".join(["main", *rng.choices(names, k=3), "scattered"]): 1 for _ in range(4000)}
    whole = folded(stacks | {"main;heavy": 1000} | {f"main;{name}": 1 for name in names})
    data = stored.encode(whole)
    kept = stored.decode(data)
    assert 25_000 < len(data) <= 50_000
    assert own_weights(kept)["scattered"] == 4000
    assert stacks_of(kept)["main;heavy"] == 1000
    assert sum(kept.own) == sum(kept.frame_own) == sum(whole.own)
    found = difference(kept, kept, 1, 1)
    assert f"{kept.pruned_share:.0%}" in found.notes[0]
    assert found.functions[-1].function == PRUNED


def test_a_deep_stack_is_stored_cut_with_its_leaf_s_time():
    kept = stored.decode(stored.encode(folded({"f;" * 5000 + "leaf": 7})))
    assert own_weights(kept) == {"leaf": 7}
    assert stacks_of(kept) == {"f;" * stored.MAX_STORED_DEPTH + "(pruned)": 7}


@pytest.mark.parametrize(
    "edit",
    [{"parents": [1, 0]}, {"frame_functions": [0, 2]}, {"own": [0, 0]}, {"own": [1]}, {"frame_own": [-1, 2]}],
)
def test_a_stored_profile_that_is_no_tree_is_refused(edit):
    sound = json.loads(gzip.decompress(stored.encode(folded({"a;b": 1}))))
    with pytest.raises(UnreadableError):
        stored.decode(gzip.compress(json.dumps(sound | edit).encode()))
