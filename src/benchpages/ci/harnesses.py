"""Which harness a project uses, and how to run it."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import json5

from benchpages.config.ci import RunSettings
from benchpages.errors import InputError
from benchpages.git.process import Git, GitError

# What asv makes each `environment_type` with, where pip can supply that.
_ASV_TOOLS = {"rattler": "py-rattler", "uv": "uv"}
_FIXTURE_USE = r"(^|[^[:alnum:]_.])benchmark(\.pedantic)?\(|@benchmark[[:space:]]*$"


class Detected(NamedTuple):
    name: str
    # python, go, rust, node, or empty.
    toolchain: str = ""
    run: RunSettings = RunSettings()
    # What a job runs once, before benchpages.
    install: str = ""
    # Where benchpages must be started, from the top of the repository.
    folder: str = "."
    # The versions of Python that the harness looks for, oldest first.
    pythons: tuple[str, ...] = ()
    # What `init` cannot do for it.
    to_do: tuple[str, ...] = ()

    def image(self, python: str) -> str:
        """A container image with the toolchain and git."""
        images = {"go": "golang:latest", "rust": "rust:latest", "node": "node:lts"}
        # benchpages runs on the image's Python too.
        usable = [version for version in self.pythons if _minor(version) >= 11]
        return images.get(self.toolchain, f"python:{usable[-1] if usable else python}")


def detect(root: Path) -> Detected | None:
    """The first harness found in the files that git does not ignore."""
    return next(_harnesses(root, Git(root)), None)


def _harnesses(root: Path, git: Git) -> Iterator[Detected]:
    if confs := _files_with(git, "asv.conf.json", "repo"):
        yield _asv(root, confs[0])
    if tests := _files_with(git, "*.py", _FIXTURE_USE, "def test"):
        yield _pytest_benchmark(root, tests)
    if (root / "Cargo.toml").is_file() and _files_with(git, "Cargo.toml", r"criterion|\[\[bench\]\]"):
        run = RunSettings(
            setup="cargo bench --no-run", command="cargo bench 2>&1", output="-", reuse_setup=True
        )
        yield Detected("cargo bench", "rust", run)
    if (root / "go.mod").is_file() and _files_with(git, "*_test.go", "^func Benchmark"):
        command = "go test -run '^$' -bench . -benchmem -count 5 ./..."
        yield Detected("go test", "go", RunSettings(command=command, output="-"))
    with suppress(OSError, ValueError, KeyError, TypeError):
        scripts = json.loads((root / "package.json").read_bytes())["scripts"]
        for script in (name for name in ("bench", "benchmark") if name in scripts):
            yield _npm_script(root, script, "vitest" in scripts[script])


def _asv(root: Path, path: PurePosixPath) -> Detected:
    try:
        conf = json5.loads((root / path).read_bytes().decode("utf-8-sig"))
        kind = str(conf.get("environment_type") or "virtualenv").partition(":")[0]
        pythons = [str(version) for version in conf.get("pythons") or ()]
    except (ValueError, RecursionError, AttributeError, TypeError) as error:
        raise InputError(f"{path}: is no config of asv ({error}). Mend it, as asv needs too.") from error
    # Other kinds of environment bring their own Python.
    needed = [version for version in pythons if kind == "virtualenv" and re.fullmatch(r"3\.\d+", version)]
    lacking = {"existing": "your project's dependencies", "conda": "conda", "mamba": "mamba"}.get(kind)
    step = f"{path} asks for the environment type `{kind}`: add a step that installs {lacking} to the jobs."
    return Detected(
        "asv",
        "python",
        install=f"pip install asv {_ASV_TOOLS.get(kind, 'virtualenv')}",
        folder=str(path.parent),
        pythons=tuple(sorted(needed, key=_minor)),
        to_do=(step,) if lacking else (),
    )


def _minor(version: str) -> int:
    return int(version.partition(".")[2])


def _npm_script(root: Path, script: str, is_vitest: bool) -> Detected:
    flags = ' -- --run --outputJson "$BENCH_OUTPUT/vitest.json"' if is_vitest else ""
    run = RunSettings(
        setup="npm ci" if (root / "package-lock.json").is_file() else "npm install",
        command=f"npm run --silent {script}{flags}",
        output="" if is_vitest else "-",
        reuse_setup=True,
    )
    return Detected(f"npm run {script}", "node", run)


def _pytest_benchmark(root: Path, tests: list[PurePosixPath]) -> Detected:
    """Each checkout gets its own environment. In a shared one, all commits would import the same code."""
    packages = ["pytest", "pytest-benchmark"]
    if (root / "requirements.txt").is_file():
        packages += ["-r", "requirements.txt"]
    if (root / "setup.py").is_file() or _is_package(root / "pyproject.toml"):
        packages += ["-e", "."]
    python = ".benchpages-env/bin/python"
    folder = os.path.commonpath([test.parent for test in tests]).replace(os.sep, "/") or "."
    # pytest collects a file of another name only when it is named.
    odd = [str(test) for test in tests if not (test.match("test_*.py") or test.match("*_test.py"))]
    targets = [str(test) for test in tests] if odd else [folder]
    run = RunSettings(
        setup=f"python3 -m venv .benchpages-env && {python} -m pip install --quiet {shlex.join(packages)}",
        command=f"{python} -m pytest {shlex.join(targets)} --benchmark-only --continue-on-collection-errors"
        ' --benchmark-json "$BENCH_OUTPUT/pytest.json"',
        # So that both sides of a comparison, and old commits, run the same benchmarks.
        suite=(folder,) if "bench" in PurePosixPath(folder).name else (),
        reuse_setup=True,
    )
    return Detected("pytest-benchmark", "python", run)


def _is_package(pyproject: Path) -> bool:
    tables = (b"[project]", b"[build-system]")
    return pyproject.is_file() and any(table in pyproject.read_bytes() for table in tables)


def _files_with(git: Git, name: str, *patterns: str) -> list[PurePosixPath]:
    """The files of that name that hold every pattern, those nearest the top first."""
    wanted = (f"-e{pattern}" for pattern in patterns)
    try:
        listing = git.run("grep", "-lzE", "--untracked", "--all-match", *wanted, "--", f":(glob)**/{name}")
    except GitError:
        # How git says that nothing matched.
        return []
    paths = map(PurePosixPath, os.fsdecode(listing).split("\0")[:-1])
    return sorted(paths, key=lambda path: (len(path.parts), path))
