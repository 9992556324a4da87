"""One module a format. Each has `recognises(content)` and `read(content)`."""
