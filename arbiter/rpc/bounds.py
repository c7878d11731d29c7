"""What one call of each RPC can cost. A new RPC adds a line here, and docs/reference.md prints it.

The dispatcher charges every call for its time, memory and rows. What it cannot do is split a handler's work:
anything that may take over a few milliseconds goes through `slices`.
"""

from typing import Final, NamedTuple


class Bound(NamedTuple):
    # The most that one call, or one message of a stream, works on.
    most: str
    # How many of one caller's unary calls run at a time, while its others wait. None suits quick ones.
    at_once: int | None = 4


BOUNDS: Final = {
    "BotService/Play": Bound("1,024 items a batch, and 160 KB of prompts a response"),
    "ClashService/DescribeRules": Bound("One fixed answer"),
    "ClashService/EstimateOdds": Bound("20,000 battles, in a worker"),
    "ClashService/FindBestOrder": Bound("200 battles for each of 120 orders, in a worker"),
    "ClashService/GetFaces": Bound("200 cards"),
    "ClashService/GetLinks": Bound("One line-up"),
    "ClashService/ListCatalog": Bound("A page of 200 cards"),
    "ClashService/ResolveBattle": Bound("One battle of 100 rounds"),
    "ClashService/ValidateDeck": Bound("A deck of 100 cards"),
    "ColorClashService/DescribeCards": Bound("One fixed answer"),
    "LobbyService/AcceptInvitation": Bound(
        "Stores an input and a token for each seat that it takes", at_once=16
    ),
    "LobbyService/CreateTable": Bound("Stores one match", at_once=16),
    "LobbyService/DeclineInvitation": Bound("Stores one input"),
    "LobbyService/GetInvitation": Bound("Replays one match"),
    "LobbyService/ListInvitations": Bound("A page of 200 invitations"),
    "LobbyService/ListMyMatches": Bound("A page of 200 matches"),
    "LobbyService/QuickMatch": Bound("Stores one ticket, and one match"),
    "LobbyService/Rematch": Bound("Replays a match and its 5 offers, and stores one match or accepts one"),
    "LobbyService/RetakeSeat": Bound("Stores one token"),
    "MatchService/AbortMatch": Bound("Stores one input"),
    "MatchService/CreateMatch": Bound("Stores one match"),
    "MatchService/CreateMatches": Bound("Stores 256 matches"),
    "MatchService/DismissStandIn": Bound("Stores one input"),
    "MatchService/GetMatch": Bound("Replays one match", at_once=32),
    "MatchService/GetPublicKey": Bound("One key"),
    "MatchService/GetRecord": Bound("Replays one match, and writes and signs its record", at_once=1),
    "MatchService/GetTimeline": Bound("Replays one match, and reads the time of each input", at_once=1),
    "MatchService/JoinMatch": Bound("Stores one input", at_once=None),
    "MatchService/ListMatches": Bound("A page of 200 matches, out of 2,000 looked at"),
    "MatchService/ReplaceSigningKey": Bound("Stores one key", at_once=1),
    "MatchService/ReplayMatch": Bound("Replays one match, and sends 20 steps a message"),
    "MatchService/Resign": Bound("Stores one input", at_once=None),
    "MatchService/SubmitAction": Bound("Stores one input", at_once=None),
    "MatchService/WatchMatch": Bound("Replays one match, and sends 1,000 events a message"),
    "MatchService/WatchResults": Bound("100 matches a message"),
    "ModeService/DeleteMode": Bound("One mode"),
    "ModeService/GetMode": Bound("One mode, with 500 cards"),
    "ModeService/ListModes": Bound("100 modes and the built-in ones", at_once=1),
    "ModeService/SetMode": Bound("Stores one mode, with 500 cards", at_once=1),
    "PlayerService/CreateGuest": Bound("Stores one player"),
    "PlayerService/CreatePlayer": Bound("Stores one player"),
    "PlayerService/DeletePlayer": Bound("Its invitations and matches, 100 at a time, and its tournaments"),
    "PlayerService/GetCollection": Bound("1,000 cards", at_once=1),
    "PlayerService/GetCurrentPlayer": Bound("One player"),
    "PlayerService/GetPlayer": Bound("One player"),
    "PlayerService/IssueKey": Bound("Stores one key"),
    "PlayerService/ListKeys": Bound("32 keys"),
    "PlayerService/ListPlayers": Bound("A page of 200 players"),
    "PlayerService/RenamePlayer": Bound("Stores one name", at_once=1),
    "PlayerService/RevokeKey": Bound("One key, and a look at every open stream"),
    "PlayerService/RevokePlayer": Bound("One player, and a look at every open stream"),
    "PlayerService/SetCollection": Bound("Stores 1,000 cards"),
    "RatingService/GetLeaderboard": Bound("A page of 200 ratings, and three counts of 10,000", at_once=1),
    "RatingService/GetRating": Bound("One rating, and a count of 10,000 above it", at_once=1),
    "RatingService/ListRatingPools": Bound("A page of 200 pools"),
    "RatingService/ResetRating": Bound("Deletes one rating"),
    "TournamentService/CancelTournament": Bound("Aborts one tournament's matches in play"),
    "TournamentService/CreateTournament": Bound("Stores one tournament of 64 entrants"),
    "TournamentService/EnterTournament": Bound("One tournament of 64 entrants", at_once=1),
    "TournamentService/GetTournament": Bound("One tournament of 64 entrants"),
    "TournamentService/ListTournamentMatches": Bound("A page of 200 matches"),
    "TournamentService/ListTournaments": Bound("A page of 200 tournaments", at_once=1),
    "TournamentService/StartTournament": Bound("One tournament of 64 entrants"),
    "TournamentService/WatchTournament": Bound("One tournament of 64 entrants a message"),
}
