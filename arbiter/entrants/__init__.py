"""The entrants of an offline tournament, as a worker runs them.

Each kind of bot has a file or a folder: house, python, stdio and command. base.py has what they all offer,
and process.py the one place where a bot's process is started.
"""
