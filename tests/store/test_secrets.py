"""Passwords reach neither the store nor the site."""

import json
import random
import string

import pytest
from support.repos import files_on, git, put_on_branch

from benchpages.model import Definition, Result, Run
from benchpages.store import codec, layout
from benchpages.text import without_secrets

URL, CLEAN = "postgresql://app:hunter/2@db/x", "postgresql://db/x"


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("query[postgresql://app:hunter2@db/x]", "query[postgresql://db/x]"),
        ("redis://:hun:ter2@cache:6379/0", "redis://cache:6379/0"),
        ("mysql://app:123/hunter2@db/x", "mysql://db/x"),
        ("mysql://app:hun@ter/2@db/x", "mysql://db/x"),
        ("git+https://hunter2@example.invalid/a.git@main", "git+https://example.invalid/a.git@main"),
        ("amqp://a:hunter2@one,amqp://b:hunter2@two", "amqp://one,amqp://two"),
        ("jdbc:mysql://db/x?user=a&password=hunter2&ssl=1", "jdbc:mysql://db/x?user=a&password=***&ssl=1"),
    ],
)
def test_a_secret_goes_and_the_rest_of_the_url_stays(text, clean):
    assert without_secrets(text) == clean == without_secrets(clean)


@pytest.mark.parametrize(
    "text",
    [
        "ssh://git@example.invalid/a.git",
        "https://example.invalid/@scope/name@1.0",
        "http://localhost:4873/@scope/name",
        "http://web:8080/users/@me",
        "http://[::1]:99/a@b",
        "https://example.invalid?to=a@example.invalid",
        'connect(f"postgresql://{user}:{password}@db")',
        "a@b and http://example.invalid:1 c@d",
    ],
)
def test_text_with_no_secret_is_left_alone(text):
    assert without_secrets(text) == text


def test_no_part_of_a_random_password_is_left():
    chance = random.Random(1)
    for _ in range(500):
        password = "".join(chance.choices(string.ascii_letters + string.digits + "/+=#?!%" * 2, k=16))
        assert without_secrets(f"f(postgresql://app:{password}@db/x)") == f"f({CLEAN})"


def everything_on(repo, *branches):
    return git(repo.remote, "log", "--patch", "--text", *branches)


def test_a_new_run_is_scrubbed_everywhere_with_a_warning(repo, tmp_path):
    repo.commit(f"Connect to {URL}")
    results = [
        {"benchmark": f"read {URL}", "value": 1},
        {"benchmark": "write", "params": {"dsn": URL}, "value": 2},
        {"benchmark": "write", "params": {"dsn": URL.replace("app", "admin")}, "value": 3},
    ]
    file = tmp_path / "out.json"
    file.write_text(json.dumps({"machine": URL, "hardware": {"disk": URL}, "results": results}))
    pushed = repo.run("push-results", file, "--env", f"db={URL}")
    assert "out.json: has a URL with credentials" in pushed.err and "--env: has a URL" in pushed.err
    repo.run("publish", "--push")
    assert "hunter" not in everything_on(repo, "results", "gh-pages") + repo.run("export", file).out
    assert [(p["benchmark"], p["params"], p["env"], p["value"]) for p in repo.export()] == [
        (f"read {CLEAN}", {}, {"db": CLEAN}, 1),
        ("write", {"dsn": CLEAN}, {"db": CLEAN}, 2),
        ("write #2", {"dsn": CLEAN}, {"db": CLEAN}, 3),
    ]


@pytest.fixture
def leaky(repo):
    """A run as the first release stored it, with an attached file, and a later run of its series."""
    first, _ = repo.commits(2)
    source, definitions = codec.encode_definitions({f"read {URL}": Definition(source=f'connect("{URL}")')})
    results = (Result(f"read {URL}", value=1.0),)
    run = Run(commit=first, machine="default", env={"db": URL}, definitions=source, results=results)
    name, data = codec.encode_run(run)
    path, note = layout.run_path(first, name), b'{"name":"log.txt","size":3}\n'
    attached = zip(layout.attachment_paths(path, codec.name_of(note, b"log")), (note, b"log"), strict=True)
    files = {layout.MARKER: layout.MARKER_CONTENT, path: data, layout.definitions_path(source): definitions}
    put_on_branch(repo.remote, "results", files | dict(attached))
    repo.push({f"read {URL}": 2}, "--env", f"db={URL}")
    return repo


def test_a_stored_secret_is_shown_nowhere_and_its_series_goes_on(leaky, tmp_path):
    points = [(point["benchmark"], point["env"], point["value"]) for point in leaky.export()]
    assert points == [(f"read {CLEAN}", {"db": CLEAN}, value) for value in (1, 2)]
    leaky.run("publish", "--push")
    assert "hunter" not in everything_on(leaky, "gh-pages")
    leaky.run("pull-results", tmp_path / "out")
    pulled = [path.read_bytes() for path in (tmp_path / "out").rglob("*.*")]
    assert b"log" in pulled and not any(b"hunter" in data for data in pulled)
    assert "2 stored files" in leaky.run("check").err


def test_a_rule_that_spells_out_the_secret_still_holds(leaky, tmp_path):
    (leaky.path / "benchpages.toml").write_text(f'[[rule]]\nbenchmark = "read {URL}"\nhide = true')
    assert "0 series" in leaky.run("publish", "-o", tmp_path / "site").out


def test_the_manual_s_purge_leaves_every_result_and_no_secret(leaky):
    points, files = leaky.export(), len(files_on(leaky.remote, "results"))
    leaky.run("merge", "results", "--results-branch", "results-clean")
    leaky.git("fetch", "origin", "results-clean")
    leaky.git("push", "--force", "origin", "FETCH_HEAD:refs/heads/results", ":refs/heads/results-clean")
    leaky.run("publish", "--push", "--rewrite")
    assert "hunter" not in everything_on(leaky, "--all")
    # The new branch has a README too.
    assert (leaky.export(), len(files_on(leaky.remote, "results"))) == (points, files + 1)
    assert leaky.run("check").err == ""
