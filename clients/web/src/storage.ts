// What the browser keeps between visits. Where it keeps nothing, values last as long as the page.
import type { JsonValue } from "@bufbuild/protobuf";

const PREFIX = "arbiter.v1.";
const MAX_MATCHES = 100;

export interface MatchNotes {
  /** As it was seen before the deal. */
  commitment?: string;
  /** By seat. */
  entropy?: Record<number, string>;
  invitationCodes?: string[];
  /** The deck that was chosen before the match began. */
  deck?: JsonValue;
  battleStep?: number;
}

interface Stored {
  key: string;
  name: string;
  deck: JsonValue;
  colorClashChoices: object;
  clashChoices: object;
  matches: [string, MatchNotes][];
}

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

/** Calls back when another tab forgets the player. */
export function onForgotten(listener: () => void): void {
  addEventListener("storage", ({ key, newValue }) => key === `${PREFIX}key` && !newValue && listener());
}

export function notesOn(matchId: string): MatchNotes {
  return new Map(load("matches")).get(matchId) ?? {};
}

export function note(matchId: string, notes: MatchNotes): void {
  const all = new Map(load("matches")).set(matchId, { ...notesOn(matchId), ...notes });
  save("matches", [...all].slice(-MAX_MATCHES));
}
