// Joins with entropy, and keeps what `arbiter verify` needs to show that it was used.
import type { Match } from "clash-arbiter/v1/match_pb";
import { randomHex } from "clash-arbiter";
import { matches } from "../api";
import { reasonOf } from "../failures";
import { note, notesOn } from "../storage";

export async function join(match: Match, seats: number[]): Promise<void> {
  for (const seat of seats) {
    // Saved before it is sent, so that a retry or a reload sends the same.
    const notes = notesOn(match.id);
    const commitment = notes.commitment ?? match.commitment;
    const entropy = notes.entropy?.[seat] ?? randomHex();
    note(match.id, { commitment, entropy: { ...notes.entropy, [seat]: entropy } });
    try {
      await matches.joinMatch({ matchId: match.id, seat, commitment, entropy });
    } catch (error) {
      if (!["ALREADY_JOINED", "MATCH_OVER"].includes(reasonOf(error))) throw error;
      // It was not taken, so no record will hold it.
      const { [seat]: _, ...taken } = notesOn(match.id).entropy ?? {};
      note(match.id, { entropy: taken });
    }
  }
}
