"""What each view needs, under the name that its script has in `site_templates/js/views/`."""
