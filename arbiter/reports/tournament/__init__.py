"""A tournament's report for a terminal, a browser or a spreadsheet."""
