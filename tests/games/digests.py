"""Prints the digests of some seeded matches between the house bots of every game. Run it as a script."""

from arbiter.bots import HOUSE_BOTS
from arbiter.core.log import digest_of, log_of
from arbiter.core.randomness import seed_from_text
from arbiter.games import GAMES
from arbiter.match.act import Act
from arbiter.match.header import Header, Seat, Setup
from arbiter.match.referee import Referee


def digest(game, bots, seed):
    setup = Setup(game, game.load_settings({}))
    referee = Referee(Header("replay", setup, (Seat(),) * len(bots), seed_from_text(seed)))
    while referee.to_act:
        seat = referee.to_act[0]
        referee.play([Act(seat, referee.decision, bots[seat].make().act(referee.bot_view(seat)))])
    return digest_of(log_of(referee.events))


def main():
    for game_name, game in GAMES.items():
        house = HOUSE_BOTS[game_name]
        for bot_name, bot in house.items():
            for number in range(1 if bot.slow else 20):
                seats = game.seat_counts[number % len(game.seat_counts)]
                bots = [bot] + [house["random"]] * (seats - 1)
                print(game_name, bot_name, number, digest(game, bots, f"{bot_name} {number}"))


if __name__ == "__main__":
    main()
