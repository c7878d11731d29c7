"""Compiles the hot modules with mypyc when a wheel is built, and puts the protos in it."""

import os
import sys
import tempfile
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_py import build_py
from setuptools.errors import CCompilerError, ExecError, PlatformError

# A compiled class checks its annotations when it runs. Interpreted code cannot patch it, or subclass any but
# Position. Enums and frozen dataclasses gain nothing, so modules of only those are left out.
# Compiled code must not await in `except` or `finally`, since other tasks would see its exception.
COMPILED = [
    "arbiter/core/position.py",
    "arbiter/core/randomness.py",
    "arbiter/match/act.py",
    "arbiter/match/bot_memory.py",
    "arbiter/match/referee.py",
    "arbiter/offline/headers.py",
    "arbiter/entrants/house.py",
    "arbiter/entrants/python/in_process.py",
    "arbiter/entrants/python/loaded_bot.py",
    "arbiter/entrants/process.py",
    "arbiter/entrants/python/pipe.py",
    "arbiter/entrants/stopwatch.py",
    "arbiter/offline/worker.py",
    "arbiter/games/color_clash/card_sets.py",
    "arbiter/games/color_clash/codes.py",
    "arbiter/games/color_clash/hand.py",
    "arbiter/games/color_clash/shared_events.py",
    "arbiter/games/color_clash/lookahead/simulation.py",
    "arbiter/games/color_clash/position.py",
    "arbiter/games/color_clash/view.py",
    "arbiter/games/color_clash/whole_events.py",
    "arbiter/games/clash/combat/battle.py",
    "arbiter/games/clash/combat/fighter.py",
    "arbiter/games/clash/combat/links.py",
    "arbiter/games/clash/combat/narrator.py",
    "arbiter/games/clash/combat/row.py",
    "arbiter/games/clash/decks/draft.py",
    "arbiter/bots/answers.py",
    "arbiter/bots/loop.py",
    "arbiter/games/clash/bots/random.py",
    "arbiter/games/clash/bots/search.py",
    "arbiter/games/clash/bots/strategist.py",
    "arbiter/games/clash/bots/training.py",
    "arbiter/analysis/luck.py",
    "arbiter/analysis/balance/climbing.py",
    "arbiter/analysis/balance/random_battles.py",
    "arbiter/games/color_clash/bots/quick.py",
    "arbiter/games/color_clash/observation.py",
    "arbiter/games/color_clash/bots/random.py",
    "arbiter/games/color_clash/lookahead/sampling.py",
    "arbiter/games/color_clash/bots/search.py",
    "arbiter/games/color_clash/lookahead/slots.py",
    "arbiter/games/color_clash/lookahead/state.py",
    "arbiter/games/color_clash/bots/strategist.py",
    "arbiter/rpc/call_log.py",
    "arbiter/rpc/caller.py",
    "arbiter/rpc/gate.py",
    "arbiter/rpc/grpc/relay.py",
    "arbiter/rpc/heartbeats.py",
    "arbiter/rpc/message_costs.py",
    "arbiter/rpc/request_ids.py",
    "arbiter/rpc/services/batches.py",
    "arbiter/rpc/services/match_messages.py",
    "arbiter/rpc/services/prompts.py",
    "arbiter/rpc/web/websocket.py",
    "arbiter/runtime/bounded_log.py",
    "arbiter/runtime/costs/accounts.py",
    "arbiter/runtime/costs/arrivals.py",
    "arbiter/runtime/costs/paying.py",
    "arbiter/runtime/costs/rates.py",
    "arbiter/runtime/fair_time.py",
    "arbiter/runtime/health.py",
    "arbiter/runtime/lobby/invitation_orders.py",
    "arbiter/runtime/lobby/seat_tokens.py",
    "arbiter/runtime/matches/commit_delay.py",
    "arbiter/runtime/matches/live_match.py",
    "arbiter/runtime/matches/registry.py",
    "arbiter/runtime/matches/notifications.py",
    "arbiter/runtime/matches/orders.py",
    "arbiter/runtime/matches/owned_cards.py",
    "arbiter/runtime/matches/reactions.py",
    "arbiter/runtime/matches/sequencer.py",
    "arbiter/runtime/players/registry.py",
    "arbiter/runtime/wakeup.py",
    "arbiter/store/commit.py",
    "arbiter/store/database/checksums.py",
    "arbiter/store/database/input_text.py",
    "arbiter/store/database/sqlite/journal.py",
    "arbiter/store/database/sqlite/packing.py",
    "arbiter/wire/color_clash/packing.py",
    "arbiter/wire/json_reader.py",
    "arbiter/wire/json_writer.py",
    "arbiter/wire/lines.py",
    "arbiter/wire/packing.py",
    "arbiter/wire/viewpoint.py",
]


def can_compile() -> bool:
    """Whether there is a C compiler, and Python's headers for it."""
    from distutils import ccompiler, sysconfig  # setuptools' own copy

    with tempfile.TemporaryDirectory() as scratch:
        probe = Path(scratch, "probe.c")
        probe.write_text("#include <Python.h>\n")
        try:
            compiler = ccompiler.new_compiler()
            sysconfig.customize_compiler(compiler)
            compiler.compile([str(probe)], output_dir=scratch, include_dirs=[sysconfig.get_python_inc()])
        except (CCompilerError, ExecError, PlatformError, OSError):
            return False
    return True


def extensions() -> list[Extension]:
    # Only a wheel is compiled, so an editable install can never run a stale module.
    if "bdist_wheel" not in sys.argv:
        return []
    if not can_compile():
        print("No C compiler or no Python headers: the engines will run interpreted.", file=sys.stderr)
        return []
    from mypyc.build import mypycify

    # Faults in the modules that these only import are for `make lint` to find, and must not stop an install.
    options = ["--config-file=", "--follow-imports=silent", "--ignore-missing-imports"]
    level = os.environ.get("MYPYC_OPT_LEVEL", "3")
    built = mypycify([*options, *COMPILED], opt_level=level, debug_level="0", group_name="arbiter.engines")
    if sys.platform == "linux":
        # Otherwise each call within the library goes through its symbol table, and none is inlined.
        for extension in built:
            extension.extra_compile_args = [
                *extension.extra_compile_args,
                "-fno-semantic-interposition",
                "-fno-plt",
            ]
    return built


class BuildWithProtos(build_py):
    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            self.copy_tree("protos", str(Path(self.build_lib, "arbiter", "protos")))


setup(ext_modules=extensions(), cmdclass={"build_py": BuildWithProtos})
