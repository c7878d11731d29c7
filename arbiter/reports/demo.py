"""What `arbiter demo` prints."""

from collections import Counter
from collections.abc import Mapping, Sequence

import click

from arbiter.core.log import digest_of, log_of
from arbiter.match.referee import Referee
from arbiter.reports.clash.battle import battle_text


def server_started(address: str, pid: int) -> str:
    return f"Started the arbiter (process {pid}): gRPC on {address}, with a temporary SQLite store."


def bots_started(bots: Sequence[tuple[str, int]]) -> str:
    return f"Started two bots: {' and '.join(f'{name} (process {pid})' for name, pid in bots)}."


def shortest(battles: Sequence[Referee]) -> Referee:
    return min(battles, key=lambda referee: len(referee.events))


def battle(referee: Referee) -> str:
    lines = battle_text(referee.events, [seat.name for seat in referee.seats]).splitlines()
    # The line-ups, the first round and the last fit on a screen.
    rounds = [number for number, line in enumerate(lines) if line.startswith("Round ")]
    if len(rounds) > 2:
        skipped = slice(rounds[1], rounds[-1] - 1)
        lines[skipped] = [f"({len(rounds) - 2} more round{'s' * (len(rounds) > 3)})"]
    return _section("The shortest Clash battle", lines)


def results(names: Sequence[str], games: Mapping[str, Sequence[Referee]]) -> str:
    lines = []
    for game, referees in games.items():
        wins = Counter(map(_winner, referees))
        scores = [f"{name} won {wins[name]} ({wins[name] / len(referees):.0%})" for name in names]
        drawn = [f"{wins[None]} drawn"] if wins[None] else []
        lines.append(f"{game:<11}  {len(referees):>3} played: {', '.join(scores + drawn)}")
    return _section("Results", lines)


def verified(count: int, public_key: str, examples: Mapping[str, Referee]) -> str:
    lines = [
        f"Replayed all {count} records. Each gives its log, digest and result, and has the commitment",
        "and the entropy that both bots saved before the deal. Each is signed by the arbiter's key:",
        f"  {public_key}",
        "Two of the digests:",
        *[f"  {name:<20} {digest_of(log_of(referee.events))}" for name, referee in examples.items()],
    ]
    return _section("Verified", lines)


def throughput(url: str, before: Mapping[str, float], after: Mapping[str, float], seconds: float) -> str:
    actions, cpu_seconds = [
        after[name] - before[name] for name in ("arbiter_actions_total", "process_cpu_seconds_total")
    ]
    rate = actions / seconds
    lines = [f"{actions:,.0f} moves in {seconds:.1f} s: {rate:,.0f} a second, each on disk before its reply."]
    # Only Linux reports a process's CPU time.
    if cpu_seconds:
        lines.append(f"{actions / cpu_seconds:,.0f} moves per CPU-second of the server.")
    lines.append("A run this short makes small batches, so it is well below what the server can do.")
    return _section(f"Throughput, from {url}", lines)


def farewell(seconds: float) -> str:
    return (
        f"\nStopped the bots and the arbiter, after {seconds:.0f} s in all."
        "\nNext: `arbiter serve` runs your own server, and `arbiter tournament` rates bots."
    )


def _winner(referee: Referee) -> str | None:
    assert referee.result is not None
    return None if referee.result.winner is None else referee.seats[referee.result.winner].name


def _section(title: str, lines: Sequence[str]) -> str:
    return "\n".join([click.style(title, bold=True), *[f"  {line}".rstrip() for line in lines]])
