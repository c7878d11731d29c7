"""Other people's bots: how they are found, copied, loaded and run.

Each kind of bot has a file or a folder: house, python and stdio. base.py has what they all offer,
and process.py the one place where a bot's process is started.
"""
