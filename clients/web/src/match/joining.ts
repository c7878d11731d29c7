// Joins with entropy, and keeps what `arbiter verify` needs to show that it was used.
import type { Match } from "@arbiter/match_pb";
import { matches, randomHex, withKey } from "../api";
import { reasonOf } from "../failures";
import { note, notesOn } from "../storage";

export async function join(match: Match, seats: number[], key: string | undefined): Promise<void> {
  for (const seat of seats) {
    // Saved before it is sent, so that a retry or a reload sends the same.
    const notes = notesOn(match.id);
    const commitment = notes.commitment ?? match.commitment;
    const entropy = notes.entropy?.[seat] ?? randomHex();
    note(match.id, { commitment, entropy: { ...notes.entropy, [seat]: entropy } });
    try {
      await matches.joinMatch({ matchId: match.id, seat, commitment, entropy }, withKey(key));
    } catch (error) {
      if (!["ALREADY_JOINED", "MATCH_OVER"].includes(reasonOf(error))) throw error;
      // It was not taken, so no record will hold it.
      const { [seat]: _, ...taken } = notesOn(match.id).entropy ?? {};
      note(match.id, { entropy: taken });
    }
  }
}
