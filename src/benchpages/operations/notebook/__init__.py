"""The history, the changes and a chart, for a notebook. `benchpages/__init__.py` has the public names."""
