// Gets a seat at a table, and goes to it.
import type { MessageInitShape } from "@bufbuild/protobuf";
import type { CreateTableRequestSchema } from "@arbiter/lobby_service_pb";
import { lobby, randomHex, withKey } from "../api";
import { retrying } from "../connection";
import { links } from "../links";
import type { Me } from "../sign-in";
import { load, note, type MatchNotes } from "../storage";

type Table = MessageInitShape<typeof CreateTableRequestSchema>;

export const HOUSE_BOTS = ["random", "strategist", "search"];

export function ownSeat() {
  return { name: load("name")?.trim() ?? "" };
}

export function computerSeats(count: number, houseBot: string) {
  return Array.from({ length: count }, (_, index) => ({
    name: count > 1 ? `Computer ${index + 1}` : "Computer",
    houseBot,
  }));
}

export async function openTable(me: Me, table: Table, notes: MatchNotes = {}): Promise<void> {
  const request = { ...table, waitForJoins: true, requestId: randomHex() };
  const { match, invitationCodes } = await retrying(() => lobby.createTable(request, withKey(me.key)));
  note(match!.id, { ...notes, invitationCodes });
  location.assign(links.play(match!.id));
}

export async function acceptInvitation(
  me: Me,
  invitation: { invitationCode: string } | { matchId: string },
): Promise<void> {
  const request = { ...invitation, name: ownSeat().name };
  const { seating } = await retrying(() => lobby.acceptInvitation(request, withKey(me.key)));
  // A code is now used up, so Back must not return to its page.
  location["matchId" in invitation ? "assign" : "replace"](links.play(seating!.match!.id));
}

/** The first player to ask invites the others. For them, asking accepts. */
export async function askForRematch(me: Me, matchId: string): Promise<void> {
  const { seating } = await retrying(() => lobby.rematch({ matchId }, withKey(me.key)));
  location.assign(links.play(seating!.match!.id));
}
