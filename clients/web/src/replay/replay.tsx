// Steps through a finished match of either game, with every hand shown.
import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { DescribeRulesResponse } from "clash-arbiter/v1/clash_service_pb";
import type { Match, MatchView } from "clash-arbiter/v1/match_pb";
import type { ReplayStep } from "clash-arbiter/v1/record_pb";
import { Battle, wasFought } from "../clash/battle";
import { RuleTables } from "../clash/rule-tables";
import { CardFace, type Cards } from "../color-clash/cards";
import { Table } from "../color-clash/table";
import { Outcome } from "../match/outcome";
import type { Scene } from "../match/scene";
import { Stepper } from "../match/stepper";
import { tellSettings } from "../match/terms";
import { Rules } from "../rules";
import { seatName } from "../words";
import { Chances, type Swing } from "./chances";

interface Props {
  match: Match;
  steps: ReplayStep[];
  cards: Cards;
  rules: DescribeRulesResponse;
  /** One for each step, or none. */
  swings?: Swing[];
  /** The step that the address names, and the address of any step. */
  first: number;
  linkTo: (step: number) => string;
  /** The way back, and to the record. */
  children?: ComponentChildren;
}

export function Replay({ match, steps, cards, rules, swings, first, linkTo, children }: Props) {
  const events = useMemo(() => steps.flatMap((step) => step.events), [steps]);
  const [wanted, setWanted] = useState(first >>> 0);
  // A battle has steps of its own.
  const step = match.game.case === "clash" ? wanted : Math.min(wanted, steps.length - 1);

  function setStep(next: number) {
    setWanted(next);
    history.replaceState(null, "", linkTo(next));
  }

  function sceneOf({ views }: ReplayStep): Scene {
    // A spectator's view, with no clock running.
    const view = { ...views[0]!, seat: undefined, timeLeft: [] };
    const ending = view.result && <Outcome match={match} result={view.result} />;
    return { match, view, viewTime: 0, events: events.slice(0, view.revision), ending };
  }

  function game() {
    const end = sceneOf(steps.at(-1)!);
    if (wasFought(end)) return <Battle scene={end} step={step} onStep={setStep} />;
    const scene = sceneOf(steps[step] ?? steps[0]!);
    if (scene.view.game.case !== "colorClash") return end.ending;
    const turns = steps.map(({ views }) => views[0]!.toAct[0]);
    const last = steps.length - 1;
    return (
      <>
        <Table scene={scene} table={scene.view.game.value} cards={cards}>
          {scene.ending}
          {steps[step]!.views.map((view) => (
            <OpenHand match={match} view={view} cards={cards} />
          ))}
        </Table>
        <Stepper
          step={step}
          last={last}
          label={step < last ? `Decision ${scene.view.decision} of ${last}` : "The end"}
          onStep={setStep}
        />
        {swings?.[step] && (
          <Chances match={match} swings={swings} turns={turns} step={step} onStep={setStep} />
        )}
      </>
    );
  }

  return (
    <div class="stack">
      <div class="row spread">
        <p class="muted">
          Replay of match <bdi>{match.id}</bdi>: {tellSettings(match)}.
        </p>
        <div class="row">{children}</div>
      </div>
      {game()}
      <footer class="row">
        {match.game.case && (
          <Rules game={match.game.case}>{match.game.case === "clash" && <RuleTables rules={rules} />}</Rules>
        )}
      </footer>
    </div>
  );
}

/** The cards that the seat could play glow. */
function OpenHand({ match, view, cards }: { match: Match; view: MatchView; cards: Cards }) {
  if (view.game.case !== "colorClash" || !view.game.value.hand.length) return null;
  const { hand, legalMoves } = view.game.value;
  const playable = legalMoves.map((move) => cards.move(move).card);
  return (
    <section class="open-hand">
      <h2 class="minor">{seatName(match, view.seat)}</h2>
      <div class="cards">
        {hand.map((card) => (
          <span class={playable.includes(card) ? "playable" : ""}>
            <CardFace cards={cards} card={card} />
          </span>
        ))}
      </div>
    </section>
  );
}
