// What a failed call means, in a player's words.
import { ArbiterError } from "clash-arbiter";

const WORDS: Record<string, string> = {
  INVITATION_USED: "Someone has already used this invitation.",
  NO_SPECTATORS: "This match is private. If you play in it, sign in to see it.",
  TOKEN_REQUIRED: "Sign in to see this.",
  FIXED_NAMES: "On this server, only its operator gives names.",
  ALREADY_PLAYING: "Finish your rated match before you start another.",
  CANNOT_BE_RATED: "Guests cannot play rated matches. Sign in with a player key.",
};

export function reasonOf(error: unknown): string {
  return error instanceof ArbiterError ? error.reason : "";
}

export function messageOf(error: unknown): string {
  if (!(error instanceof ArbiterError)) return error instanceof Error ? error.message : String(error);
  // The arbiter counts lanes from 0, which would read as blaming the card before.
  const text = error.message.replace(/\blanes? (\d+)(?: and (\d+))?/g, (_, one, two) =>
    two ? `cards ${+one + 1} and ${+two + 1}` : `card ${+one + 1}`,
  );
  return WORDS[error.reason] ?? `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}
