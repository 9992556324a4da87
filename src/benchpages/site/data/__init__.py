"""The data files that every view reads. `site_templates/js/data/` loads them."""
