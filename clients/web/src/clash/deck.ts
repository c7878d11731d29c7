// The deck being built, and what the arbiter says of it.
import { create, fromJson, toJson } from "clash-arbiter/protobuf";
import { DeckSchema, type CardDefinition, type ClashFormat, type Deck } from "clash-arbiter/v1/clash_pb";
import { clash } from "../api";
import { load, save } from "../storage";

export const LANES = [0, 1, 2, 3, 4];
const FACES_PER_CALL = 200;

/** The player has one deck, which every tab shows and every match fields. */
export function savedDeck(): Deck {
  try {
    return fromJson(DeckSchema, load("deck") ?? {});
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

/** The match or the mode that a deck is for, which may have cards of its own. */
export interface DeckTerms {
  matchId?: string;
  mode?: string;
  ownedCardsOnly?: boolean;
}

export async function review(
  deck: Deck,
  catalog: CardDefinition[],
  format: ClashFormat,
  { matchId, mode }: DeckTerms,
  signal: AbortSignal,
) {
  const plain = deck.cards.map(({ cardId }) => whole(catalog.find(({ id }) => id === cardId)!));
  const [{ faults, usage }, links] = await Promise.all([
    clash.validateDeck({ deck, format, matchId, mode }, { signal }),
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
