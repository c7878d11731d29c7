// Creates a table, and goes to it.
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
