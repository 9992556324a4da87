"""`migrate`: finding the results that asv or github-action-benchmark kept, and storing them."""
