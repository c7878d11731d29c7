// A match of Clash: the decks are sealed, and then the battle is stepped through.
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { ClashView, Deck } from "clash-arbiter/v1/clash_pb";
import { Headline } from "../controls";
import { Clock } from "../match/clock";
import { Presence } from "../match/presence";
import type { Scene } from "../match/scene";
import { tellCollapse } from "../match/terms";
import { load, note, notesOn, save } from "../storage";
import { seatName } from "../words";
import { Battle, wasFought } from "./battle";
import { Builder } from "./builder";
import { savedDeck } from "./deck";

interface Props {
  scene: Scene;
  clash: ClashView;
  /** The seat is the second player's at one device. */
  borrowed: boolean;
}

export function ClashMatch({ scene, clash, borrowed }: Props) {
  const { match, view, act } = scene;
  // Every view brings new copies of these, though they never change.
  const { catalog, format, collapse } = useMemo(() => clash, [view.seat]);
  const [step, setStep] = useState(() => notesOn(match.id).battleStep ?? 0);

  function field(deck: Deck) {
    act?.({ kind: { case: "deck", value: deck } });
    // So that "Play again" offers the settings that this deck was made for.
    if (format?.name) save("clashChoices", { ...load("clashChoices"), format: format.name, collapse });
  }

  // A deck that was chosen in the lobby is not asked for again. If it is refused, the builder is there.
  const [chosen, setChosen] = useState(() => notesOn(match.id).deckIsReady);
  const fielding = chosen && !borrowed;
  const sent = useRef(false);
  useEffect(() => {
    if (!act || !fielding) return;
    if (sent.current) setChosen(false);
    else field(savedDeck());
    sent.current = true;
  }, [Boolean(act)]);

  function onStep(battleStep: number) {
    setStep(battleStep);
    note(match.id, { battleStep });
  }

  if (wasFought(scene) && view.result) return <Battle scene={scene} step={step} onStep={onStep} />;
  if (view.result) return <>{scene.ending}</>;
  if (scene.handOver) return <>{scene.handOver}</>;

  const seats = match.seats.map((_, seat) => (
    <span>
      {seatName(match, seat)} <span class="badge">{view.toAct.includes(seat) ? "Choosing" : "Sealed"}</span>{" "}
      <Clock scene={scene} seat={seat} /> <Presence scene={scene} seat={seat} />
    </span>
  ));
  if (fielding || view.seat === undefined || !view.toAct.includes(view.seat)) {
    return (
      <section class="panel narrow">
        <Headline>Waiting for the decks</Headline>
        <p class="muted">Each deck stays sealed until both are in.</p>
        {seats}
      </section>
    );
  }
  return (
    <Builder
      key={view.seat}
      catalog={catalog}
      format={format!}
      terms={{ matchId: match.id, ownedCardsOnly: match.ownedCardsOnly }}
      borrowed={borrowed}
      actions={(deck) => (
        <div class="row middle">
          <button class="primary" disabled={!act || !deck} onClick={() => field(deck!)}>
            Field this deck
          </button>
          {seats}
          <span class="muted">Survivors close up {tellCollapse(collapse)}.</span>
        </div>
      )}
    />
  );
}
