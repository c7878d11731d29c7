"""Users' text: read from their files, and kept as text in spreadsheets and terminals."""
