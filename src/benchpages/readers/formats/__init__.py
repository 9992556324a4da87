"""One module or package a format. Each has a `READER`, which `registry.py` lists."""
