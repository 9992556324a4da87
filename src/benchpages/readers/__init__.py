"""From result files to runs. Knows no git.

`formats/` holds one reader a format, and the modules beside it are what all readers share. The names
exported here are all that a third party's reader needs.
"""

from benchpages.readers.results import measured, unmeasured
from benchpages.readers.source import Reader, Source

__all__ = ["Reader", "Source", "measured", "unmeasured"]
