// The field after some of a battle's events. Every number is copied from an event; none is worked out.
import type { CardFace, ClashEvent, ClashEvent_Place, Link, Side, Traits } from "clash-arbiter/v1/clash_pb";

export interface Fighter {
  side: Side;
  lane: number;
  face: CardFace;
  traits?: Traits;
  hp: number;
  armor: number;
  defeated: boolean;
}

export class Field {
  round = 0;
  /** In the order that they act in this round. */
  initiative: Fighter[] = [];
  private readonly fighters: Fighter[] = [];
  readonly links = new Map<Side, Link[]>();

  constructor(events: ClashEvent[]) {
    for (const event of events) this.apply(event);
  }

  at(place: ClashEvent_Place | undefined): Fighter {
    return this.fighters.find(({ side, face }) => side === place?.side && face.cardId === place.cardId)!;
  }

  of(side: Side): Fighter[] {
    return this.fighters.filter((fighter) => fighter.side === side);
  }

  private apply({ kind }: ClashEvent): void {
    switch (kind.case) {
      case "fielded": {
        const [{ side, lane = 0 }, face, traits] = [kind.value.card!, kind.value.face!, kind.value.traits];
        this.fighters.push({ side, lane, face, traits, hp: face.hp, armor: face.armor, defeated: false });
        break;
      }
      case "linkChanged": {
        // After round 1 has begun, each collapse lists its side's links in full.
        const { side, link } = kind.value;
        if (!this.round) this.links.set(side, [...(this.links.get(side) ?? []), link!]);
        break;
      }
      case "round":
        this.round = kind.value.number;
        this.initiative = kind.value.initiative.map((place) => this.at(place));
        break;
      case "heal":
        this.at(kind.value.card).hp = kind.value.hp;
        break;
      case "hit":
        Object.assign(this.at(kind.value.defender), { hp: kind.value.hp, armor: kind.value.armor });
        break;
      case "defeat":
        this.at(kind.value.card).defeated = true;
        break;
      case "collapse":
        for (const place of kind.value.cards) this.at(place).lane = place.lane ?? 0;
        this.links.set(kind.value.side, kind.value.links);
        break;
    }
  }
}
