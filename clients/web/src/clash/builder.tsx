// Builds a deck. Faces, links, limits and faults all come from ClashService.
import { create } from "clash-arbiter/protobuf";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { ComponentChildren } from "preact";
import { Affinity, DeckCardSchema, DeckSchema } from "clash-arbiter/v1/clash_pb";
import type { CardDefinition, CardFace, ClashFormat, Deck, DeckCard } from "clash-arbiter/v1/clash_pb";
import { DeckFault_Kind } from "clash-arbiter/v1/clash_service_pb";
import { players } from "../api";
import { Choice, Headline, Pending, Problem } from "../controls";
import { useLoaded, useRedraw } from "../hooks";
import { stored } from "../storage";
import { baseFaces, LANES, review, savedDeck, saveDeck, type DeckTerms, type Review } from "./deck";
import { affinityClass, affinityName, Face, Links } from "./face";
import { Lane } from "./lane";

interface Props {
  catalog: CardDefinition[];
  format: ClashFormat;
  /** If a match is waiting for the deck, the actions come first, where a phone shows them. */
  terms?: DeckTerms;
  /** The device is another player's, so their saved deck is neither shown nor replaced. */
  borrowed?: boolean;
  /** `deck` is unset while a field holds what is no number. */
  actions: (deck: Deck | undefined, legal: boolean) => ComponentChildren;
}

/** The same object for as long as its content is the same. */
function useStable<T>(value: T): T {
  return useMemo(() => value, [JSON.stringify(value)]);
}

export function Builder({ terms = {}, borrowed, actions, ...latest }: Props) {
  const [catalog, format, awaiting] = [useStable(latest.catalog), useStable(latest.format), terms.matchId];
  const firstCatalog = useRef(catalog);
  const [borrowedDeck, setBorrowedDeck] = useState(() => create(DeckSchema));
  useRedraw(stored, "deck");
  const whole = borrowed ? borrowedDeck : savedDeck();
  const offered = ({ cardId }: DeckCard) => catalog.some(({ id }) => id === cardId);
  const deck = useStable({ ...whole, cards: whole.cards.filter(offered) });
  const withdrawn = whole.cards.filter((card) => !offered(card)).map(({ cardId }) => cardId);
  const owned = useLoaded(
    async (signal) =>
      terms.ownedCardsOnly ? (await players.getCollection({}, { signal })).cards : undefined,
    [],
    Boolean,
  ).value;
  const lanes = useRef<HTMLOListElement>(null);
  const [mistyped, setMistyped] = useState(false);
  const checkFields = () => setMistyped(Boolean(lanes.current?.querySelector(":invalid")));
  useLayoutEffect(checkFields, [deck]);
  const base = useLoaded((signal) => baseFaces(catalog, signal), [catalog]);
  const { value: reviewed, error } = useLoaded(
    (signal) => review(deck, catalog, format, terms, signal),
    [deck, format, catalog, useStable(owned)],
  );
  const known = deck.cards.every((card) => base.value?.some(({ cardId }) => cardId === card.cardId));
  if (!base.value || !known || (terms.ownedCardsOnly && !owned)) return <Pending error={base.error} />;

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
    (borrowed ? setBorrowedDeck : saveDeck)({ ...deck, cards });
  }

  function toggle(cardId: string) {
    const others = deck.cards.filter((card) => card.cardId !== cardId);
    const picked = owned?.find((card) => card.cardId === cardId) ?? create(DeckCardSchema, { cardId });
    setCards(others.length < deck.cards.length ? others : [...others, picked]);
  }

  function swap(lane: number, other: number) {
    const [one, two] = [deck.cards[lane], deck.cards[other]];
    if (one && two) setCards(deck.cards.with(lane, two).with(other, one));
  }

  return (
    <>
      <section class="panel">
        <Headline>{awaiting ? "The match is waiting for your deck" : "Your deck"}</Headline>
        {(withdrawn.length > 0 || catalog !== firstCatalog.current) && (
          <p role="status">
            {catalog !== firstCatalog.current && "The cards have been updated. "}
            {withdrawn.length > 0 && `Not offered here, and so left out: ${withdrawn.join(", ")}.`}
          </p>
        )}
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
      <Catalog
        title={owned ? "Your cards" : "Cards"}
        faces={base.value.filter((face) => owned?.some(({ cardId }) => cardId === face.cardId) ?? true)}
        deck={deck}
        onToggle={toggle}
      />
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
  title,
  faces,
  deck,
  onToggle,
}: {
  title: string;
  faces: CardFace[];
  deck: Deck;
  onToggle: (id: string) => void;
}) {
  const [shown, setShown] = useState(Affinity.UNSPECIFIED);
  return (
    <section class="panel">
      <div class="row spread">
        <h2>{title}</h2>
        <Choice
          label="Affinity"
          value={shown}
          options={[Affinity.UNSPECIFIED, ...new Set(faces.map(({ affinity }) => affinity))]}
          text={(affinity) => affinityName(affinity) || "All"}
          onChange={setShown}
        />
      </div>
      {!faces.length && <p class="muted">You own none of this mode's cards yet.</p>}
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
