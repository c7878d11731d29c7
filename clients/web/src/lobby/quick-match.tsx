// Waits for opponents. Leaving the page hangs up, which gives up the place.
import { create } from "@bufbuild/protobuf";
import { useState } from "preact/hooks";
import { ClashSettingsSchema } from "@arbiter/clash_pb";
import { ColorClashSettingsSchema } from "@arbiter/color_clash_pb";
import type { Match } from "@arbiter/match_pb";
import { lobby, withKey } from "../api";
import { Choice, Headline, Pending } from "../controls";
import { useLoaded } from "../hooks";
import icon from "../icon.svg";
import { links } from "../links";
import { tellClock, tellSettings } from "../match/terms";
import type { Me } from "../sign-in";
import { load, note } from "../storage";
import { counted } from "../words";
import { ownSeat } from "./tables";

const CLOCK = { decisionMs: 60_000, reserveMs: 0 };

export interface Pairing {
  rated: boolean;
  /** After how many seconds computer players take the empty seats. 0: never. */
  fill: number;
}

/** Guests and computer players cannot be in a rated match. */
export function PairingChoices(props: {
  me: Me;
  value: Pairing;
  onChange: (change: Partial<Pairing>) => void;
}) {
  const { me, value, onChange } = props;
  return (
    <>
      {!me.guest && (
        <Choice
          label="Quick match is"
          value={value.rated}
          options={[false, true]}
          text={(rated) => (rated ? "Rated" : "Unrated")}
          onChange={(rated) => onChange({ rated })}
        />
      )}
      {(me.guest || !value.rated) && (
        <Choice
          label="If nobody comes"
          value={value.fill}
          options={[0, 10, 30]}
          text={(seconds) => (seconds ? `Computer after ${seconds} s` : "Keep waiting")}
          onChange={(fill) => onChange({ fill })}
        />
      )}
    </>
  );
}

export function queueUp(me: Me, { rated, fill }: Pairing, settings: Record<string, string>): void {
  const pairing: Record<string, string> = rated && !me.guest ? { rated: "1" } : { fill: `${fill}` };
  location.assign(links.quick({ ...settings, ...pairing }));
}

export function QuickMatch({ me, settings }: { me: Me; settings: URLSearchParams }) {
  const [waiting, setWaiting] = useState(0);
  const number = (name: string) => Number(settings.get(name)) >>> 0;

  const game: Match["game"] =
    settings.get("game") === "clash"
      ? {
          case: "clash",
          value: create(ClashSettingsSchema, {
            format: { name: settings.get("format") || "standard" },
            collapse: number("collapse"),
          }),
        }
      : { case: "colorClash", value: create(ColorClashSettingsSchema, { handsToWin: number("hands") }) };
  const terms = {
    game,
    seatCount: number("seats") || 2,
    clock: CLOCK,
    waitForJoins: true,
    rated: number("rated") > 0,
  };

  async function wait(signal: AbortSignal, answered: () => void) {
    const deck = game.case === "clash" ? load("deck") : undefined;
    const fill = {
      houseBot: number("fill") ? "strategist" : "",
      houseBotAfterMs: (number("fill") * 1000) >>> 0,
    };
    const news = lobby.quickMatch({ ...terms, ...fill, name: ownSeat().name }, withKey(me.key, signal));
    for await (const { update } of news) {
      answered();
      if (update.case === "waiting") setWaiting(update.value);
      if (update.case === "seating") {
        note(update.value.match!.id, { deck });
        return location.replace(links.play(update.value.match!.id));
      }
    }
  }

  const { error } = useLoaded(wait, []);
  if (error) return <Pending error={error} />;
  return (
    <section class="panel narrow centered">
      <img class="spinner" src={icon} alt="" />
      <Headline>Looking for opponents</Headline>
      <p class="muted" role="status">
        {waiting ? `${counted(waiting, "player")} waiting, you included.` : "Asking the lobby…"}
      </p>
      <p>
        An opponent must ask for the same:{" "}
        <strong>
          {tellSettings(terms)}, with {terms.seatCount} players
        </strong>
        . {tellClock(terms)}
      </p>
      <p class="muted">
        All the tabs of this browser are one player, who is never paired with themselves. A bot must also set{" "}
        <code>waitForJoins</code>.
      </p>
      <a class="button" href={links.home}>
        Cancel
      </a>
    </section>
  );
}
