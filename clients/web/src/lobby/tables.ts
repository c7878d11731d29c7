// Gets a seat at a table, and goes to it.
import type { MessageInitShape } from "clash-arbiter/protobuf";
import type { CreateTableRequest, CreateTableRequestSchema } from "clash-arbiter/v1/lobby_service_pb";
import type { Match } from "clash-arbiter/v1/match_pb";
import { lobby } from "../api";
import { reasonOf } from "../failures";
import { links } from "../links";
import { named } from "../session";
import { note, type MatchNotes } from "../storage";
import { playerName } from "../words";

type Table = Exclude<MessageInitShape<typeof CreateTableRequestSchema>, CreateTableRequest>;

export const HOUSE_BOTS = ["random", "strategist", "search"];

const MAX_REMATCHES_FOLLOWED = 100;

export function computerSeats(count: number, houseBot: string) {
  return Array.from({ length: count }, (_, index) => ({
    name: count > 1 ? `Computer ${index + 1}` : "Computer",
    houseBot,
  }));
}

export async function openTable(table: Table, signal: AbortSignal, notes: MatchNotes = {}): Promise<void> {
  const create = (seats = table.seats) =>
    lobby.createTable({ ...table, seats, waitForJoins: true }, { signal });
  await named();
  const { match, invitationCodes } = await create().catch((error) => {
    if (reasonOf(error) !== "FIXED_NAMES") throw error;
    return create(table.seats!.map((seat) => ({ ...seat, name: "" })));
  });
  note(match!.id, { ...notes, invitationCodes });
  location.assign(links.play(match!.id));
}

export async function acceptInvitation(
  invitation: { invitationCode: string } | { matchId: string },
  signal: AbortSignal,
): Promise<void> {
  await named();
  const { seating } = await lobby.acceptInvitation(invitation, { signal });
  // A code is now used up, so Back must not return to its page.
  location["matchId" in invitation ? "assign" : "replace"](links.play(seating!.match!.id));
}

/** The first player to ask invites the others. For them, asking accepts. */
export async function askForRematch(earlier: Match, signal: AbortSignal): Promise<void> {
  let match = earlier;
  // A rematch that is over leads to its own.
  for (let count = 0; match.result && count < MAX_REMATCHES_FOLLOWED; count++) {
    [earlier, match] = [match, (await lobby.rematch({ matchId: match.id }, { signal })).seating!.match!];
  }
  // Everyone has moved up one seat.
  const [first, ...rest] = earlier.seats.map(({ name, playerId }) => playerName(name, playerId));
  note(match.id, { invitees: [...rest, first!] });
  location.assign(links.play(match.id));
}
