// Waits for opponents. Leaving the page hangs up, which gives up the place.
import { create } from "clash-arbiter/protobuf";
import { useState } from "preact/hooks";
import { ClashSettingsSchema } from "clash-arbiter/v1/clash_pb";
import { ColorClashSettingsSchema } from "clash-arbiter/v1/color_clash_pb";
import type { Match } from "clash-arbiter/v1/match_pb";
import { arbiter, modes } from "../api";
import { Choice, Headline, Pending } from "../controls";
import { useLoaded } from "../hooks";
import icon from "../icon.svg";
import { links } from "../links";
import { tellClock, tellSettings } from "../match/terms";
import type { Me } from "../session";
import { named } from "../session";
import { note } from "../storage";
import { counted, gameId } from "../words";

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
          text={(rated) => (rated ? "Rated, on the usual terms" : "Unrated")}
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

export function QuickMatch({ settings }: { settings: URLSearchParams }) {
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
  const own = { game, seatCount: number("seats") || 2, clock: CLOCK };
  // Rated play is on the server's terms, which the game's built-in mode has.
  const mode = settings.get("mode") ?? (number("rated") ? gameId(own) : "");
  const fill = number("fill")
    ? { houseBot: "strategist", houseBotAfterMs: (number("fill") * 1000) >>> 0 }
    : {};
  const offered = useLoaded(
    async (signal) => (mode ? (await modes.getMode({ name: mode }, { signal })).mode : undefined),
    [],
  );
  const terms = offered.value ?? own;

  async function wait(signal: AbortSignal) {
    await named();
    const request = { ...(mode ? { mode } : { ...own, ...fill }), waitForJoins: true };
    const { match } = await arbiter.quickMatch(request, { signal, onWaiting: setWaiting });
    note(match!.id, { deckIsReady: true });
    location.replace(links.play(match!.id));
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
      {(offered.value || !mode) && (
        <p>
          An opponent must ask for the same:{" "}
          <strong>
            {tellSettings(terms)}, with {terms.seatCount} players
          </strong>
          . {tellClock({ ...terms, clock: terms.clock ?? CLOCK })}
        </p>
      )}
      <p class="muted">All the tabs of this browser are one player, who is never paired with themselves.</p>
      <a class="button" href={links.home}>
        Cancel
      </a>
    </section>
  );
}
