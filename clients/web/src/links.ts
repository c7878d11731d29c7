// The pages' addresses. They are fragments, which reach no server's log, and none holds a key or a token.
export const links = {
  home: "#/",
  deck: "#/deck",
  quick: (settings: Record<string, string>) => `#/quick/${new URLSearchParams(settings)}`,
  play: (matchId: string) => `#/play/${matchId}`,
  watch: (matchId: string) => `#/watch/${matchId}`,
  invitation: (code: string) => `#/invitation/${code}`,
};

export function absolute(link: string): string {
  return new URL(link, location.origin + location.pathname).href;
}
