// Builds a deck. Faces, links, limits and faults all come from ClashService.
import { create } from "@bufbuild/protobuf";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ComponentChildren } from "preact";
import { Affinity, DeckCardSchema, DeckSchema } from "@arbiter/clash_pb";
import type { CardDefinition, CardFace, ClashFormat, Deck, DeckCard } from "@arbiter/clash_pb";
import { DeckFault_Kind } from "@arbiter/clash_service_pb";
import { Choice, Headline, Pending, Problem } from "../controls";
import { useLoaded } from "../hooks";
import { baseFaces, LANES, review, savedDeck, saveDeck, type Awaiting, type Review } from "./deck";
import { affinityClass, affinityName, Face, Links } from "./face";
import { Lane } from "./lane";

interface Props {
  catalog: CardDefinition[];
  format: ClashFormat;
  /** The match that is waiting for the deck. The actions then come first, where a phone shows them. */
  awaiting?: Awaiting;
  /** The device is another player's, so their saved deck is neither shown nor replaced. */
  borrowed?: boolean;
  /** `deck` is unset while a field holds what is no number. */
  actions: (deck: Deck | undefined, legal: boolean) => ComponentChildren;
}

export function Builder({ catalog, format, awaiting, borrowed, actions }: Props) {
  const [deck, setDeck] = useState(() => (borrowed ? create(DeckSchema) : savedDeck(catalog)));
  const lanes = useRef<HTMLOListElement>(null);
  const [mistyped, setMistyped] = useState(false);
  const checkFields = () => setMistyped(Boolean(lanes.current?.querySelector(":invalid")));
  useLayoutEffect(checkFields, [deck]);
  const base = useLoaded((signal) => baseFaces(catalog, signal), []);
  const { value: reviewed, error } = useLoaded(
    (signal) => review(deck, catalog, format, awaiting, signal),
    [deck, format],
  );
  if (!base.value) return <Pending error={base.error} />;

  const faces = [...(reviewed?.faces ?? []), ...base.value];
  const legal = reviewed?.deck === deck && reviewed.format === format && reviewed.faults.length === 0;
  const buttons = actions(mistyped ? undefined : deck, legal && !mistyped);

  function faultsOf(cardId: string): string[] {
    const lane = reviewed?.deck.cards.findIndex((card) => card.cardId === cardId);
    const faults = reviewed?.faults.filter((fault) => fault.lane === lane) ?? [];
    // The arbiter counts lanes from 0, which would read as blaming the card before.
    return faults.map(({ message }) => message.replace(/^lane \d+: /, ""));
  }

  function setCards(cards: DeckCard[]) {
    setDeck({ ...deck, cards });
    if (!borrowed) saveDeck({ ...deck, cards });
  }

  function toggle(cardId: string) {
    const others = deck.cards.filter((card) => card.cardId !== cardId);
    setCards(others.length < deck.cards.length ? others : [...others, create(DeckCardSchema, { cardId })]);
  }

  function swap(lane: number, other: number) {
    const [one, two] = [deck.cards[lane], deck.cards[other]];
    if (one && two) setCards(deck.cards.with(lane, two).with(other, one));
  }

  return (
    <>
      <section class="panel">
        <Headline>{awaiting ? "The match is waiting for your deck" : "Your deck"}</Headline>
        {awaiting && buttons}
        <ol class="lanes" aria-label="Lanes" ref={lanes} onInput={checkFields}>
          {LANES.map((lane) => {
            const card = deck.cards[lane];
            return card ? (
              <Lane
                key={card.cardId}
                card={card}
                face={faces.find(({ cardId }) => cardId === card.cardId)!}
                linked={Boolean(reviewed?.links.some(({ cardIds }) => cardIds.includes(card.cardId)))}
                faults={faultsOf(card.cardId)}
                onChange={(changed) => setCards(deck.cards.with(lane, changed))}
                onMove={(by) => swap(lane, lane + by)}
                onRemove={() => toggle(card.cardId)}
              />
            ) : (
              <li key={lane} class="tile empty">
                Pick a card below
              </li>
            );
          })}
        </ol>
        {reviewed?.links.length ? (
          <Links links={reviewed.links} />
        ) : (
          <p class="muted">No links. Neighbors of one affinity form one.</p>
        )}
        <Problem error={error} />
        {!awaiting && buttons}
      </section>
      {reviewed && <Limits {...reviewed} />}
      <Catalog faces={base.value} deck={deck} onToggle={toggle} />
    </>
  );
}

/** It stays in sight, both from the lanes above it and from the catalog below. */
function Limits({ deck, usage, format, faults }: Review) {
  // A deck that is still being picked is not at fault: its empty lanes say what is missing.
  const shown = faults.filter(({ kind, lane }) => kind !== DeckFault_Kind.WRONG_SIZE && lane === undefined);
  const limits = [
    ["Cards", deck.cards.length, LANES.length],
    ["Stage 3", usage.stage3Cards, format.maxStage3Cards],
    ["Tiers", usage.totalTier, format.maxTotalTier],
    ["Levels", usage.totalLevel, format.maxTotalLevel],
    ["Ranks", usage.totalTraitRanks, format.maxTotalTraitRanks],
  ] as const;
  return (
    <section class="panel in-sight">
      <ul class="limits" aria-label="Limits">
        {limits.map(([name, used, most = 0]) => (
          <li class={used > most ? "over" : ""}>
            {name}{" "}
            <strong>
              {used} / {most}
            </strong>
            <progress value={used} max={most || 1} aria-hidden="true" />
          </li>
        ))}
      </ul>
      <div class="faults" role="status">
        {shown.map(({ message }) => (
          <p>{message}</p>
        ))}
      </div>
    </section>
  );
}

function Catalog({
  faces,
  deck,
  onToggle,
}: {
  faces: CardFace[];
  deck: Deck;
  onToggle: (id: string) => void;
}) {
  const [shown, setShown] = useState(Affinity.UNSPECIFIED);
  return (
    <section class="panel">
      <div class="row spread">
        <h2>Cards</h2>
        <Choice
          label="Affinity"
          value={shown}
          options={[Affinity.UNSPECIFIED, ...new Set(faces.map(({ affinity }) => affinity))]}
          text={(affinity) => affinityName(affinity) || "All"}
          onChange={setShown}
        />
      </div>
      <div class="catalog">
        {faces
          .filter(({ affinity }) => !shown || affinity === shown)
          .map((face) => {
            const picked = deck.cards.some(({ cardId }) => cardId === face.cardId);
            return (
              <button
                key={face.cardId}
                class={`tile ${affinityClass(face.affinity)}`}
                aria-pressed={picked}
                disabled={!picked && deck.cards.length === LANES.length}
                onClick={() => onToggle(face.cardId)}
              >
                <Face face={face} />
              </button>
            );
          })}
      </div>
    </section>
  );
}
