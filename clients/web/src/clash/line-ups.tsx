// What stands under a battle: the round's order of initiative, and every card as it was fielded.
import type { Side } from "clash-arbiter/v1/clash_pb";
import type { Match } from "clash-arbiter/v1/match_pb";
import { affinityClass, Face, nameOf } from "./face";
import type { Field, Fighter } from "./field";
import { Hexagon } from "./hexagon";
import { ownerOf } from "./story";

interface Props {
  match: Match;
  field: Field;
}

export function Initiative({ match, field, actor }: Props & { actor?: Fighter }) {
  if (!field.initiative.length) return null;
  return (
    <section class="panel">
      <h2 class="minor">Order of initiative in round {field.round}</h2>
      <ol class="initiative">
        {field.initiative.map((fighter, turn) => {
          const name = nameOf(fighter.face);
          return (
            <li class={affinityClass(fighter.face.affinity)} aria-current={fighter === actor}>
              <span class="badge">{turn + 1}</span>
              {fighter.defeated ? <s>{name}</s> : <span>{name}</span>}
              <small class="owner">{ownerOf(match, fighter.side)}</small>
            </li>
          );
        })}
      </ol>
    </section>
  );
}

export function LineUp({ match, field, side }: Props & { side: Side }) {
  return (
    <section class="panel line-up">
      <h2 class="minor">{ownerOf(match, side)}'s cards, as fielded</h2>
      <ol class="lanes">
        {field.of(side).map(({ face, traits }) => (
          <li class={`tile ${affinityClass(face.affinity)}`}>
            <Face face={face} />
            <strong class="centered">Level {face.level}</strong>
            <Hexagon traits={traits} labeled />
          </li>
        ))}
      </ol>
    </section>
  );
}
