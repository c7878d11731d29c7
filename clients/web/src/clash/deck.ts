// The deck being built, and what the arbiter says of it.
import { create, fromJson, toJson } from "@bufbuild/protobuf";
import { DeckSchema, type CardDefinition, type ClashFormat, type Deck } from "@arbiter/clash_pb";
import { clash } from "../api";
import { mayPass } from "../failures";
import { load, save } from "../storage";

export const LANES = [0, 1, 2, 3, 4];
const FACES_PER_CALL = 200;

/** Without any card that the catalog no longer has. */
export function savedDeck(catalog: CardDefinition[]): Deck {
  try {
    const deck = fromJson(DeckSchema, load("deck") ?? {});
    return { ...deck, cards: deck.cards.filter(({ cardId }) => catalog.some(({ id }) => id === cardId)) };
  } catch {
    return create(DeckSchema);
  }
}

export function saveDeck(deck: Deck): void {
  save("deck", toJson(DeckSchema, deck));
}

/** A match keeps the catalog that it began with, so cards are sent whole and not by id. */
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

export async function review(
  deck: Deck,
  catalog: CardDefinition[],
  format: ClashFormat,
  signal: AbortSignal,
) {
  const plain = deck.cards.map(({ cardId }) => whole(catalog.find(({ id }) => id === cardId)!));
  const trained = deck.cards.map(({ level, traits }, lane) => ({ ...plain[lane]!, level, traits }));
  const [{ faults, usage }, faces, links] = await Promise.all([
    clash.validateDeck({ deck, format }, { signal }),
    clash.getFaces({ cards: trained }, { signal }).then(
      ({ faces }) => faces,
      // A level or rank out of range has no face, and the faults say so.
      (error) => (mayPass(error) ? Promise.reject(error) : []),
    ),
    plain.length ? clash.getLinks({ lineUp: { cards: plain } }, { signal }).then(({ links }) => links) : [],
  ]);
  return { deck, format, faults, usage: usage!, faces, links };
}

export type Review = Awaited<ReturnType<typeof review>>;
