version: v2
clean: true
inputs:
  - directory: ../../protos
    types:
      - arbiter.v1.MatchService
      - arbiter.v1.LobbyService
      - arbiter.v1.PlayerService
      - arbiter.v1.ColorClashService
      - arbiter.v1.ClashService
      - arbiter.v1.TournamentService
      - arbiter.v1.RatingService
plugins:
  - local: protoc-gen-es
    out: src/gen
    opt: target=ts
