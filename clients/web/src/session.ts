// The one place that knows who the player is. Every tab shares the key, and the server keeps the name.
import type { Match } from "clash-arbiter/v1/match_pb";
import type { Player } from "clash-arbiter/v1/player_service_pb";
import { arbiter, players } from "./api";
import { reasonOf } from "./failures";
import { Shared } from "./hooks";
import { forget, load, save, stored } from "./storage";

export type Me = Player;

/** "unknown" until a saved key has been checked, and "nobody" if none is saved. */
export const session = new Shared<Me | "unknown" | "nobody" | "expired" | "signed-out">("unknown");
let renaming: Promise<unknown> = Promise.resolve();

export function seatsOf(me: Me | undefined, match: Match): number[] {
  return match.seats.flatMap(({ playerId }, seat) => (playerId === me?.id ? [seat] : []));
}

/** With no key, as a new guest. Nothing of another player is left for this one. */
export async function signIn(key: string): Promise<void> {
  const me = await arbiter.signIn(key);
  if ((load("playerId") ?? me.id) !== me.id || (!key && load("key"))) forget();
  save("playerId", me.id);
  save("key", arbiter.key);
  session.set(me);
}

export function signOut(): void {
  forget();
  leave("signed-out");
}

/** Finds out whose the saved key is, if it still works. */
export async function checkSavedKey(): Promise<void> {
  const key = load("key");
  if (!key) return leave(session.value === "unknown" ? "nobody" : "signed-out");
  try {
    await signIn(key);
  } catch (error) {
    if (reasonOf(error) === "LIMIT_REACHED") setTimeout(checkSavedKey, 1000);
    else leave("expired");
  }
}

export function rename(me: Me, name: string): Promise<unknown> {
  return (renaming = players
    .renamePlayer({ playerId: me.id, name })
    .then(({ player }) => session.set(player!)));
}

/** A name that was typed just before a match is asked for must be on its seat. */
export function named(): Promise<unknown> {
  return renaming.catch(() => {});
}

function leave(why: "nobody" | "expired" | "signed-out") {
  arbiter.key = "";
  session.set(why);
}

stored.addEventListener("key", () => (load("key") ?? "") !== arbiter.key && checkSavedKey());
