"""Puts the browser's Vega runtime and the Altair specs in the package when it is built.

Each takes about two seconds, which every publish would otherwise pay. No JavaScript of others is committed,
and no page needs a CDN.
"""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

IN_PACKAGE = "benchpages/site"


class ChartRuntime(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = TemporaryDirectory()
        source = Path(self.root, "src", IN_PACKAGE)
        folder = source if version == "editable" else Path(self._scratch.name)
        # On another core, so that an install waits for only one of the two.
        with ThreadPoolExecutor(1) as background:
            command = [sys.executable, "-P", source / "specs.py", folder / "specs.js"]
            specs = background.submit(subprocess.run, command, check=True)
            import vl_convert

            # Only the default snippet gives a whole bundle: the bundler drops what any other one names.
            (folder / "vega.js").write_bytes(vl_convert.javascript_bundle().encode())
            specs.result()
        if version != "editable":
            build_data["force_include"] |= {str(f): f"{IN_PACKAGE}/{f.name}" for f in folder.iterdir()}
