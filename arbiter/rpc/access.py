"""Who may call each RPC. A new RPC adds a line here, or the server does not start.

The dispatcher checks the audience before it parses the request. A handler checks only what depends on the
request, such as whose seat or player it names, and whether the match is private.
"""

from collections.abc import Callable
from typing import Final, NamedTuple

from arbiter.rpc.caller import Caller


class Audience(NamedTuple):
    # In the words of docs/reference.md.
    who: str
    # Raises a Refusal for anyone else.
    check: Callable[[Caller], object]


_ANYONE: Final = Audience("Anyone", lambda caller: None)
_SEATS: Final = Audience("Seat token or player key", Caller.require_seat_holder)
_PLAYERS: Final = Audience("Player key", Caller.require_player)
_LOBBY: Final = Audience("Player key, if the server has keys", Caller.require_player_if_keyed)
_OPERATORS: Final = Audience("Operator key", Caller.require_operator)
_KEYS: Final = Audience("Any key", Caller.require_key)
_KEYS_OR_PUBLIC: Final = Audience("Any key, or `--public`", Caller.require_key_unless_public)
_KNOWN_OR_PUBLIC: Final = Audience("Any key or token, or `--public`", Caller.require_known_unless_public)

AUDIENCES: Final = {
    # A stream with no credentials gets only the seats whose tokens it then attaches.
    "BotService/Play": _ANYONE,
    "ClashService/DescribeRules": _ANYONE,
    "ClashService/EstimateOdds": _KNOWN_OR_PUBLIC,
    "ClashService/FindBestOrder": _KNOWN_OR_PUBLIC,
    "ClashService/GetFaces": _ANYONE,
    "ClashService/GetLinks": _ANYONE,
    "ClashService/ListCatalog": _ANYONE,
    "ClashService/ResolveBattle": _KNOWN_OR_PUBLIC,
    "ClashService/ValidateDeck": _ANYONE,
    "ColorClashService/DescribeCards": _ANYONE,
    "LobbyService/AcceptInvitation": _LOBBY,
    "LobbyService/CreateTable": _LOBBY,
    "LobbyService/DeclineInvitation": _PLAYERS,
    "LobbyService/GetInvitation": _LOBBY,
    "LobbyService/ListInvitations": _PLAYERS,
    "LobbyService/ListMyMatches": _PLAYERS,
    "LobbyService/QuickMatch": _LOBBY,
    "LobbyService/Rematch": _PLAYERS,
    "LobbyService/RetakeSeat": _PLAYERS,
    "MatchService/AbortMatch": _OPERATORS,
    "MatchService/CreateMatch": _OPERATORS,
    "MatchService/CreateMatches": _OPERATORS,
    "MatchService/DismissStandIn": _SEATS,
    "MatchService/GetMatch": _ANYONE,
    "MatchService/GetPublicKey": _ANYONE,
    "MatchService/GetRecord": _ANYONE,
    "MatchService/GetTimeline": _OPERATORS,
    "MatchService/JoinMatch": _SEATS,
    "MatchService/ListMatches": _KEYS_OR_PUBLIC,
    "MatchService/ReplaceSigningKey": _OPERATORS,
    "MatchService/ReplayMatch": _ANYONE,
    "MatchService/Resign": _SEATS,
    "MatchService/SubmitAction": _SEATS,
    "MatchService/WatchMatch": _ANYONE,
    "MatchService/WatchResults": _OPERATORS,
    "ModeService/DeleteMode": _OPERATORS,
    "ModeService/GetMode": _KEYS_OR_PUBLIC,
    "ModeService/ListModes": _KEYS_OR_PUBLIC,
    "ModeService/SetMode": _OPERATORS,
    "PlayerService/CreateGuest": _ANYONE,
    "PlayerService/CreatePlayer": _OPERATORS,
    "PlayerService/DeletePlayer": _OPERATORS,
    "PlayerService/GetCollection": _KEYS,
    "PlayerService/GetCurrentPlayer": _PLAYERS,
    "PlayerService/GetPlayer": _KEYS,
    "PlayerService/IssueKey": _OPERATORS,
    "PlayerService/ListKeys": _OPERATORS,
    "PlayerService/ListPlayers": _OPERATORS,
    "PlayerService/RenamePlayer": _KEYS,
    "PlayerService/RevokeKey": _OPERATORS,
    "PlayerService/RevokePlayer": _OPERATORS,
    "PlayerService/SetCollection": _OPERATORS,
    "RatingService/GetLeaderboard": _KEYS_OR_PUBLIC,
    "RatingService/GetRating": _KEYS_OR_PUBLIC,
    "RatingService/ListRatingPools": _KEYS_OR_PUBLIC,
    "RatingService/ResetRating": _OPERATORS,
    "TournamentService/CancelTournament": _OPERATORS,
    "TournamentService/CreateTournament": _OPERATORS,
    "TournamentService/EnterTournament": _KEYS,
    "TournamentService/GetTournament": _KEYS_OR_PUBLIC,
    "TournamentService/ListTournamentMatches": _KEYS_OR_PUBLIC,
    "TournamentService/ListTournaments": _KEYS_OR_PUBLIC,
    "TournamentService/StartTournament": _OPERATORS,
    "TournamentService/WatchTournament": _KEYS_OR_PUBLIC,
}
