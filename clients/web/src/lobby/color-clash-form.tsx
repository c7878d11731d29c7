// The ways to start a match of Color Clash.
import { Choice, NameField, Problem } from "../controls";
import { useChoices, useTask } from "../hooks";
import { HowToPlay } from "../how-to-play";
import type { Me } from "../session";
import { titled } from "../words";
import { PairingChoices, queueUp } from "./quick-match";
import { computerSeats, HOUSE_BOTS, openTable } from "./tables";

const MODES = {
  computer: { text: "Play the computer", computers: [1, 2, 3] },
  quick: { text: "Quick match", computers: [] },
  friends: { text: "Invite friends", computers: [0, 1, 2] },
  device: { text: "2 players, 1 device", computers: [0, 1, 2] },
};
type Mode = keyof typeof MODES;
// At a table of more than two people, one who walks away must not keep the others waiting.
const CROWD_SECONDS = 30;

export function ColorClashForm({ me }: { me: Me }) {
  const { form, choose, bound } = useChoices("colorClashChoices", {
    mode: "computer" as Mode,
    hands: 1,
    computers: 1,
    houseBot: "strategist",
    friends: 1,
    seats: 2,
    rated: false,
    fill: 0,
    seconds: 0,
    crowdSeconds: CROWD_SECONDS,
    standIn: true,
    partner: "",
  });
  const task = useTask();
  const { mode } = form;
  const isCrowd = mode === "friends" && form.friends > 1;
  const seconds = isCrowd ? form.crowdSeconds : form.seconds;

  function start(event: Event) {
    event.preventDefault();
    if (mode === "quick") {
      return queueUp(me, form, { game: "color-clash", hands: `${form.hands}`, seats: `${form.seats}` });
    }
    const others = {
      computer: [],
      friends: Array.from({ length: form.friends }, () => ({ invited: true })),
      device: [{ name: form.partner.trim() || "Player 2" }],
    }[mode];
    const table = {
      game: { case: "colorClash", value: { handsToWin: form.hands } } as const,
      seats: [{}, ...others, ...computerSeats(form.computers, form.houseBot)],
      clock: seconds ? { decisionMs: seconds * 1000 } : undefined,
      standIn: isCrowd && seconds && form.standIn ? "strategist" : "",
    };
    task.run((signal) => openTable(table, signal));
  }

  return (
    <form class="panel color-clash-banner" onSubmit={start}>
      <h2>Color Clash</h2>
      <p class="muted">Match the color or the symbol, pile on the penalties, and empty your hand first.</p>
      <div class="modes" role="radiogroup" aria-label="Opponents">
        {Object.entries(MODES).map(([name, { text, computers }]) => (
          <label>
            <input
              type="radio"
              name="mode"
              checked={name === mode}
              onChange={() => choose({ mode: name as Mode, computers: computers[0] ?? 0 })}
            />
            {text}
          </label>
        ))}
      </div>
      <div class="fields">
        {mode === "device" && <NameField label="Second player" {...bound("partner")} />}
        {mode === "friends" && <Choice label="Friends" options={[1, 2, 3, 4, 5]} {...bound("friends")} />}
        {mode === "quick" ? (
          <>
            <Choice label="Players" options={[2, 3, 4]} {...bound("seats")} />
            <PairingChoices me={me} value={form} onChange={choose} />
          </>
        ) : (
          <>
            <Choice label="Computer players" options={MODES[mode].computers} {...bound("computers")} />
            {form.computers > 0 && (
              <Choice label="Their style" options={HOUSE_BOTS} text={titled} {...bound("houseBot")} />
            )}
            <Choice
              label="Clock"
              options={[0, 15, 30, 60]}
              text={(seconds) => (seconds ? `${seconds} s a turn` : "None")}
              {...bound(isCrowd ? "crowdSeconds" : "seconds")}
            />
            {isCrowd && seconds > 0 && (
              <Choice
                label="If someone is late"
                options={[true, false]}
                text={(standIn) => (standIn ? "Computer stands in" : "They draw and pass")}
                {...bound("standIn")}
              />
            )}
          </>
        )}
        <Choice label="Hands to win" options={[1, 3, 5]} {...bound("hands")} />
      </div>
      <Problem error={task.error} />
      <div class="row even">
        <button class="primary">Start</button>
        <HowToPlay game="colorClash" />
      </div>
    </form>
  );
}
