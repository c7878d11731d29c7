"""The battle between two line-ups. The rules are in battle.py, with the links' in links.py."""
