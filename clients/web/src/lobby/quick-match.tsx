// Waits for opponents. Leaving the page hangs up, which gives up the place.
import { useState } from "preact/hooks";
import { lobby, withKey } from "../api";
import { Choice, Headline, Pending } from "../controls";
import { useLoaded } from "../hooks";
import icon from "../icon.svg";
import { links } from "../links";
import type { Me } from "../sign-in";
import { counted } from "../words";
import { ownSeat } from "./tables";

/** After how many seconds computer players take the empty seats. 0: never. */
export function FillChoice(props: { value: number; onChange: (seconds: number) => void }) {
  const text = (seconds: number) => (seconds ? `Computer after ${seconds} s` : "Keep waiting");
  return <Choice label="If nobody comes" options={[0, 10, 30]} text={text} {...props} />;
}

export function QuickMatch({ me, settings }: { me: Me; settings: URLSearchParams }) {
  const [waiting, setWaiting] = useState(0);
  const number = (name: string) => Number(settings.get(name)) >>> 0;

  async function wait(signal: AbortSignal) {
    const news = lobby.quickMatch(
      {
        game:
          settings.get("game") === "clash"
            ? { case: "clash", value: { format: { name: settings.get("format") ?? "" } } }
            : { case: "colorClash", value: { handsToWin: number("hands") } },
        seatCount: number("seats"),
        name: ownSeat().name,
        waitForJoins: true,
        houseBot: number("fill") ? "strategist" : "",
        houseBotAfterMs: (number("fill") * 1000) >>> 0,
      },
      withKey(me.key, signal),
    );
    for await (const { update } of news) {
      if (update.case === "waiting") setWaiting(update.value);
      if (update.case === "seating") return location.replace(links.play(update.value.match!.id));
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
      <a class="button" href={links.home}>
        Cancel
      </a>
    </section>
  );
}
