// What the browser keeps between visits. Where it keeps nothing, values last as long as the page.
import type { JsonValue } from "clash-arbiter/protobuf";

const PREFIX = "arbiter.v1.";
const MAX_MATCHES = 100;

export interface MatchNotes {
  /** As it was seen before the deal. */
  commitment?: string;
  /** By seat. */
  entropy?: Record<number, string>;
  invitationCodes?: string[];
  /** The player has built a deck for it, so the saved one is fielded without asking. */
  deckIsReady?: boolean;
  /** By seat, who a rematch is waiting for. */
  invitees?: string[];
  battleStep?: number;
}

interface Stored {
  key: string;
  playerId: string;
  /** The ids of the matches that the lobby last listed. */
  listed: string[];
  deck: JsonValue;
  colorClashChoices: object;
  clashChoices: object;
  matches: [string, MatchNotes][];
}

/** Sends an event named after each value that changes, in this tab or another. */
export const stored = new EventTarget();
addEventListener("storage", ({ key }) => stored.dispatchEvent(new Event(key?.slice(PREFIX.length) ?? "key")));

let unsaved: Partial<Stored> = {};

export function load<Name extends keyof Stored>(name: Name): Stored[Name] | undefined {
  try {
    return unsaved[name] ?? JSON.parse(localStorage.getItem(PREFIX + name) ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}

export function save<Name extends keyof Stored>(name: Name, value: Stored[Name]): void {
  try {
    localStorage.setItem(PREFIX + name, JSON.stringify(value));
    delete unsaved[name];
  } catch {
    unsaved[name] = value;
  }
  stored.dispatchEvent(new Event(name));
}

/** Leaves nothing of this player for the next one. */
export function forget(): void {
  unsaved = {};
  try {
    for (const name of Object.keys(localStorage)) if (name.startsWith(PREFIX)) localStorage.removeItem(name);
  } catch {
    // Nothing was kept.
  }
}

export function notesOn(matchId: string): MatchNotes {
  return new Map(load("matches")).get(matchId) ?? {};
}

export function note(matchId: string, notes: MatchNotes): void {
  const all = new Map(load("matches")).set(matchId, { ...notesOn(matchId), ...notes });
  save("matches", [...all].slice(-MAX_MATCHES));
}
