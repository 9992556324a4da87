"""From profile files to one small call tree, and the difference of two. Knows no git and no runs.

file -> reading.py, formats/ -> Profile (model.py) -> stored.py -> an attachment of a run
two Profiles and their measured values -> difference.py -> Difference
"""
