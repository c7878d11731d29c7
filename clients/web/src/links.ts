// The pages' addresses. They are fragments, which reach no server's log, and none holds a key or a token.
export const links = {
  home: "#/",
  deck: (mode = "") => `#/deck${mode && `/${encodeURIComponent(mode)}`}`,
  quick: (settings: Record<string, string>) => `#/quick/${new URLSearchParams(settings)}`,
  play: (matchId: string) => `#/play/${matchId}`,
  watch: (matchId: string) => `#/watch/${matchId}`,
  replay: (matchId: string, step = 0) => `#/replay/${matchId}${step ? `/${step}` : ""}`,
  invitation: (code: string) => `#/invitation/${code}`,
  history: (pageToken = "") => `#/history/${encodeURIComponent(pageToken)}`,
  tournaments: (pageToken = "") => `#/tournaments/${encodeURIComponent(pageToken)}`,
  tournament: (tournamentId: string) => `#/tournament/${tournamentId}`,
  /** With no page, it opens around the player. */
  leaderboard: (game: string, pool = "", page = "") =>
    `#/leaderboard/${[game, page, pool].map(encodeURIComponent).join("/")}`,
  signIn: "#/sign-in",
};

export function absolute(link: string): string {
  return new URL(link, location.origin + location.pathname).href;
}
