// The pages' addresses. They are fragments, which reach no server's log, and none holds a key or a token.
export const links = {
  home: "#/",
  deck: "#/deck",
  quick: (settings: Record<string, string>) => `#/quick/${new URLSearchParams(settings)}`,
  play: (matchId: string) => `#/play/${matchId}`,
  watch: (matchId: string) => `#/watch/${matchId}`,
  replay: (matchId: string) => `#/replay/${matchId}`,
  invitation: (code: string) => `#/invitation/${code}`,
  history: (pageToken = "") => `#/history/${encodeURIComponent(pageToken)}`,
  tournaments: (pageToken = "") => `#/tournaments/${encodeURIComponent(pageToken)}`,
  tournament: (tournamentId: string) => `#/tournament/${tournamentId}`,
  leaderboard: (game: string, pageToken = "") => `#/leaderboard/${game}/${encodeURIComponent(pageToken)}`,
  signedOut: "#/signed-out",
};

export function absolute(link: string): string {
  return new URL(link, location.origin + location.pathname).href;
}
