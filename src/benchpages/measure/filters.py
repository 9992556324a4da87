"""`--bench` in the terms of a harness's own filter.

`--bench` is a regular expression for names as benchpages prints them, and no harness knows those names.
So a harness is asked for the benchmarks that hold some plain text of the pattern. That may be more than is
wanted, and the results are filtered by the pattern itself afterwards. An empty filter runs everything.
"""

import os
import re
from collections.abc import Callable, Collection, Mapping

from benchpages.readers.imported_series import PACKAGE

_EXACT_NAMES = re.compile(r"\^\(\?:(.*)\)\(\?:\\\(\|\$\)", re.DOTALL)
_ALTERNATIVE = re.compile(r"(?:\\.|[^\\|])+", re.DOTALL)
# Plain and escaped characters, up to the first that is special or may be absent.
_PLAIN_START = re.compile(r"\^?(?:\.\*)?((?:(?:\\\W|[^\\^$*+?()\[\]{}])(?![*?{]))*)")
_PYTEST_OPERATORS = ("and", "or", "not")
_SCRIPT = re.compile(r"(\.|^)(bench|[cm]?[jt]sx?)(\.|$)")


def exact_names(names: Collection[str]) -> str:
    """The pattern for these benchmarks, whatever their parameters."""
    return rf"^(?:{'|'.join(map(re.escape, sorted(names)))})(?:\(|$)"


def harness_filter(pattern: str, syntax: str) -> str:
    texts = _plain_texts(pattern)
    return _SYNTAXES[syntax](texts) if texts and all(texts) else ""


def case_filter(benchmark: str, params: Mapping[str, str], syntax: str) -> str:
    """For one case of one benchmark, as nearly as the harness's filter can say that."""
    if syntax == "go":
        first, *rest = map(_as_regex, benchmark.split("/"))
        rest += [_as_regex(f"{key}={value}") for key, value in params.items() if key not in (PACKAGE, "cpu")]
        # A series does not tell at which level each `key=value` stood.
        return "/".join([f"^{first}$", *[f"^({'|'.join(rest)})$"] * len(rest)])
    if syntax == "pytest":
        case = f"[{'-'.join(params.values())}]" if params else ""
        path, _, test = benchmark.partition("::")
        words = re.findall(r"[\w.+\[\]-]+", f"{path.rpartition('/')[2]} {test}{case}")
        return " and ".join(word for word in words if word not in _PYTEST_OPERATORS)
    return harness_filter(exact_names([benchmark]), syntax) if syntax else benchmark


def _plain_texts(pattern: str) -> list[str]:
    """Every name that the pattern matches holds one of these."""
    if exact := _EXACT_NAMES.fullmatch(pattern):
        pattern = exact[1]
    unescaped = re.sub(r"\\.", "x", pattern)
    if "|" in unescaped and re.search(r"[(\[]|^\||\|\||\|$", unescaped):
        return []
    starts = (_PLAIN_START.match(alternative) for alternative in _ALTERNATIVE.findall(pattern))
    return [re.sub(r"\\(.)", r"\1", start[1]).strip() for start in starts if start]


def _as_regex(text: str) -> str:
    """Go, Rust and JavaScript disagree on what may be escaped, and a dot is safe in all three."""
    return re.sub(r"[^\w/ ]", ".", text)


def _any_of(filters: list[str], separator: str = "|") -> str:
    return separator.join(dict.fromkeys(filters)) if all(filters) else ""


def _go(texts: list[str]) -> str:
    """`-bench` matches each level of a name on its own. Other text than a function's may be at any level."""
    firsts = [_as_regex(text.strip("/").partition("/")[0]) for text in texts]
    return _any_of([f if f.startswith("Benchmark") or not f else f"{f}|./{f}|././{f}" for f in firsts])


def _pytest(texts: list[str]) -> str:
    """`-k` takes words, and looks for them in the names of a test, its class and its file."""

    def expression(text: str) -> str:
        words = re.findall(r"\w+", text.partition("::")[2] or text.rpartition("/")[2])
        return " and ".join(word for word in words if word not in _PYTEST_OPERATORS)

    return _any_of([*map(expression, texts)], " or ")


def _criterion(texts: list[str]) -> str:
    return _any_of([*map(_as_regex, texts)])


def _libtest(texts: list[str]) -> str:
    """One piece of plain text, which a Criterion benchmark in the same project takes too."""
    shared = os.path.commonprefix(texts)  # noqa: RUF071 (these are names, not paths)
    return re.split(r"[^\w/: ]", shared)[0]


def _vitest(texts: list[str]) -> str:
    """`-t` sees no file names. From version 5 on it does not see the last part of a name either."""

    def expression(text: str) -> str:
        parts = [part.strip() for part in text.split(">") if part.strip()]
        parts = [_as_regex(part) for part in parts[bool(parts and _SCRIPT.search(parts[0])) :]]
        return f"{parts[-1]}|{parts[-2]}$" if parts[1:] else "".join(parts)

    return _any_of([*map(expression, texts)])


_SYNTAXES: dict[str, Callable[[list[str]], str]] = {
    "criterion": _criterion,
    "go": _go,
    "libtest": _libtest,
    "pytest": _pytest,
    "vitest": _vitest,
}
