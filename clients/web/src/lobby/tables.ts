// Creates a table, and goes to it.
import type { MessageInitShape } from "@bufbuild/protobuf";
import type { CreateTableRequestSchema } from "@arbiter/lobby_service_pb";
import { lobby, randomHex, retrying, withKey } from "../api";
import { links } from "../links";
import type { Me } from "../sign-in";
import { load, note } from "../storage";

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

export async function openTable(me: Me, table: Table): Promise<void> {
  const request = { ...table, waitForJoins: true, requestId: randomHex() };
  const { match, invitationCodes } = await retrying(() => lobby.createTable(request, withKey(me.key)));
  note(match!.id, { invitationCodes });
  location.assign(links.play(match!.id));
}
