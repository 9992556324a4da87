"""What draws the charts: Vega and the Altair specs. `hatch_build.py` makes both when the package is built."""

from pathlib import Path

from benchpages.site.data.files import Writing, write

FOLDER = Path(__file__).parent


def write_runtime() -> Writing[list[str]]:
    """Returns the paths of the specs and of Vega."""
    paths = []
    for name in ("specs.js", "vega.js"):
        paths.append((yield from write("assets", name, (FOLDER / name).read_bytes())))
    return paths
