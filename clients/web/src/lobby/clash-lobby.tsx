// Builds a deck at leisure, and starts a match of Clash.
import { CollapseTiming, type CardDefinition } from "@arbiter/clash_pb";
import { clash } from "../api";
import { Builder } from "../clash/builder";
import { Choice, Pending, Problem } from "../controls";
import { useChoices, useLoaded, useTask } from "../hooks";
import { HowToPlay } from "../how-to-play";
import { tellCollapse } from "../match/terms";
import type { Me } from "../sign-in";
import { load } from "../storage";
import { titled } from "../words";
import { PairingChoices, queueUp } from "./quick-match";
import { computerSeats, openTable, ownSeat } from "./tables";

async function readCatalog(signal: AbortSignal) {
  const cards: CardDefinition[] = [];
  for (let pageToken = ""; ;) {
    const page = await clash.listCatalog({ pageSize: 200, pageToken }, { signal });
    cards.push(...page.cards);
    pageToken = page.nextPageToken;
    if (!pageToken) return { cards, formats: page.formats };
  }
}

export function ClashLobby({ me }: { me: Me }) {
  const { value: catalog, error } = useLoaded(readCatalog, []);
  const { form, choose, bound } = useChoices("clashChoices", {
    format: "",
    collapse: CollapseTiming.AT_ONCE,
    rated: false,
    fill: 0,
  });
  const task = useTask();
  if (!catalog) return <Pending error={error} />;

  const format = catalog.formats.find(({ name }) => name === form.format) ?? catalog.formats[0]!;
  const game = { case: "clash", value: { format: { name: format.name }, collapse: form.collapse } } as const;
  const against = (seats: object[]) =>
    task.run(() => openTable(me, { game, seats: [ownSeat(), ...seats] }, { deck: load("deck") }));
  const quick = () => queueUp(me, form, { game: "clash", format: format.name, collapse: `${form.collapse}` });
  return (
    <Builder
      catalog={catalog.cards}
      format={format}
      actions={(_, legal) => (
        <>
          <div class="row">
            <button class="primary" disabled={!legal} onClick={() => against(computerSeats(1, "strategist"))}>
              Play the computer
            </button>
            <button disabled={!legal} onClick={() => against([{ invited: true }])}>
              Invite a friend
            </button>
            <button disabled={!legal} onClick={quick}>
              Quick match
            </button>
            <PairingChoices me={me} value={form} onChange={choose} />
            <Choice
              label="Format"
              value={format.name}
              options={catalog.formats.map(({ name }) => name)}
              text={titled}
              onChange={bound("format").onChange}
            />
            <Choice
              label="Survivors close up"
              options={[CollapseTiming.AT_ONCE, CollapseTiming.ROUND_END]}
              text={(collapse) => titled(tellCollapse(collapse))}
              {...bound("collapse")}
            />
            <HowToPlay game="clash" />
          </div>
          <Problem error={task.error} />
        </>
      )}
    />
  );
}
