// The deck being built, and what the arbiter says of it.
import { create, fromJson, toJson } from "@bufbuild/protobuf";
import { DeckSchema, type CardDefinition, type ClashFormat, type Deck } from "@arbiter/clash_pb";
import { clash, withKey } from "../api";
import { load, save } from "../storage";

export const LANES = [0, 1, 2, 3, 4];
const FACES_PER_CALL = 200;

/** Without any card that the catalog no longer has. */
export function savedDeck(catalog: CardDefinition[], saved = load("deck")): Deck {
  try {
    const deck = fromJson(DeckSchema, saved ?? {});
    return { ...deck, cards: deck.cards.filter(({ cardId }) => catalog.some(({ id }) => id === cardId)) };
  } catch {
    return create(DeckSchema);
  }
}

export function saveDeck(deck: Deck): void {
  save("deck", toJson(DeckSchema, deck));
}

/** Sent whole and not by id, a card has a face whichever catalog the server has now. */
function whole(definition: CardDefinition) {
  return { card: { case: "definition", value: definition } } as const;
}

export async function baseFaces(catalog: CardDefinition[], signal: AbortSignal) {
  const faces = [];
  for (let start = 0; start < catalog.length; start += FACES_PER_CALL) {
    const cards = catalog.slice(start, start + FACES_PER_CALL).map(whole);
    faces.push(...(await clash.getFaces({ cards }, { signal })).faces);
  }
  return faces;
}

/** A match keeps the catalog that it began with, so its deck is checked against that one. */
export interface Awaiting {
  matchId: string;
  playerKey?: string;
}

export async function review(
  deck: Deck,
  catalog: CardDefinition[],
  format: ClashFormat,
  awaiting: Awaiting | undefined,
  signal: AbortSignal,
) {
  const plain = deck.cards.map(({ cardId }) => whole(catalog.find(({ id }) => id === cardId)!));
  const [{ faults, usage }, links] = await Promise.all([
    clash.validateDeck({ deck, format, matchId: awaiting?.matchId }, withKey(awaiting?.playerKey, signal)),
    plain.length ? clash.getLinks({ lineUp: { cards: plain } }, { signal }).then(({ links }) => links) : [],
  ]);
  // A level or rank out of range has no face, so a card at fault is shown untrained.
  const cards = deck.cards.map(({ level, traits }, lane) =>
    faults.some((fault) => fault.lane === lane) ? plain[lane]! : { ...plain[lane]!, level, traits },
  );
  const { faces } = await clash.getFaces({ cards }, { signal });
  return { deck, format, faults, usage: usage!, faces, links };
}

export type Review = Awaited<ReturnType<typeof review>>;
