"""Commit order is git's."""

import pytest
from support.repos import START

from benchpages.project.histories import recent_history, whole_history
from benchpages.project.project import open_project


def history_of(repo):
    with open_project(repo.path) as project:
        return whole_history(project)


def places(repo):
    return [(commit.sha, commit.place) for commit in history_of(repo).commits]


@pytest.fixture(params=["full", "depth 1"])
def reader(request):
    """Gives the checkout that reads: the one that wrote, or a fresh shallow clone."""
    return lambda repo: repo if request.param == "full" else repo.clone("--depth=1")


def test_neither_arrival_nor_dates_decide(repo, reader):
    commits = [repo.commit(date=START + offset) for offset in (500, 900, 100, 700)]
    for index in (3, 0, 2, 1):
        repo.push({"a": index}, "--commit", commits[index])
    assert [point["commit"] for point in reader(repo).export()] == commits


def test_a_commit_that_was_rebased_away_stays_off_the_line(repo, reader):
    first, lost = repo.commits(2)
    repo.git("reset", "--hard", first)
    last = repo.commit("Again", push=False)
    repo.git("push", "--force", "origin", "main")
    repo.push_history([first, lost, last], {"a": [1, 2, 3]})
    assert places(reader(repo)) == [(first, "line"), (last, "line"), (lost, "side")]
    exported = reader(repo).run("export")
    assert lost[:10] in exported.err
    assert len(exported.json) == 3


def test_a_release_is_drawn_where_it_forks_and_a_merged_branch_is_not(repo, reader):
    base = repo.commit()
    repo.git("checkout", "-b", "stable")
    release = repo.commit()
    repo.git("tag", "-a", "v1.0.1", "-m", "A release")
    repo.git("checkout", "-b", "feature", base)
    feature = repo.commit()
    repo.git("checkout", "main")
    before = repo.commit()
    repo.git("merge", "--no-ff", "feature", "-m", "Merge")
    merged = repo.git("rev-parse", "HEAD")
    repo.git("push", "--tags", "origin", "main")
    repo.push_history([merged, feature, before, release, base], {"a": [1] * 5})
    history = history_of(reader(repo))
    assert [(c.sha, c.place, c.position) for c in history.commits] == [
        (base, "line", 0),
        (release, "release", 0),
        (before, "line", 1),
        (merged, "line", 2),
        (feature, "side", 0),
    ]
    assert history.commits[1].tags == ("v1.0.1",)


@pytest.mark.parametrize("options", [[], ["--depth=1"]])
def test_a_stale_checkout_learns_newer_commits_from_the_remote(repo, options):
    first = repo.commit()
    stale = repo.clone(*options)
    second = repo.commit()
    repo.push_history([first, second], {"a": [1, 2]})
    assert places(stale) == [(first, "line"), (second, "line")]


def test_an_unpushed_commit_carries_the_line_on(repo, reader):
    pushed = repo.commits(3)
    user = reader(repo)
    own = user.commit(push=False)
    user.push_history([pushed[0], own], {"a": [1, 2]})
    assert [(c.sha, c.position) for c in history_of(user).commits] == [(pushed[0], 0), (own, 3)]


def test_the_line_is_the_default_branch_s_whatever_is_checked_out(repo):
    main = repo.commit()
    repo.git("checkout", "-b", "feature")
    feature = repo.commit()
    repo.push_history([main, feature], {"a": [1, 2]})
    clone = repo.clone("--depth=1", "--branch=feature")
    assert places(clone) == [(main, "line"), (feature, "side")]
    (clone.path / "benchpages.toml").write_text('branches = ["feature"]')
    assert places(clone) == [(main, "line"), (feature, "line")]


def test_a_recent_history_has_no_run_later_than_the_head(repo):
    commits = repo.commits(8)
    repo.push_history(commits, {"a": range(8)})
    with open_project(repo.clone("--depth=1").path) as project:
        history = recent_history(project, commits[4], commits[5])
    assert [commit.sha for commit in history.commits] == commits[:6]
