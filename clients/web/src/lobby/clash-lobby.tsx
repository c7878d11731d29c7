// Builds a deck at leisure, and starts a match of Clash.
import { CollapseTiming, type CardDefinition } from "clash-arbiter/v1/clash_pb";
import { clash, modes } from "../api";
import { links } from "../links";
import { Builder } from "../clash/builder";
import { Choice, Pending, Problem } from "../controls";
import { useChoices, useLoaded, useTask } from "../hooks";
import { HowToPlay } from "../how-to-play";
import { tellCollapse, tellSettings } from "../match/terms";
import type { Me } from "../session";
import { titled } from "../words";
import { PairingChoices, queueUp } from "./quick-match";
import { computerSeats, openTable } from "./tables";

async function readCatalog(modeName: string, signal: AbortSignal) {
  const mode = modeName ? (await modes.getMode({ name: modeName }, { signal })).mode : undefined;
  const cards: CardDefinition[] = [];
  for (let pageToken = ""; ;) {
    const page = await clash.listCatalog({ pageSize: 200, pageToken, mode: modeName }, { signal });
    cards.push(...page.cards);
    pageToken = page.nextPageToken;
    if (!pageToken) return { cards, formats: page.formats, mode };
  }
}

export function ClashLobby({ me, modeName }: { me: Me; modeName: string }) {
  // An operator may change the cards while the builder is open.
  const { value: catalog, error } = useLoaded(
    (signal) => readCatalog(modeName, signal),
    [],
    () => true,
  );
  const { form, choose, bound } = useChoices("clashChoices", {
    format: "",
    collapse: CollapseTiming.AT_ONCE,
    rated: false,
    fill: 0,
  });
  const task = useTask();
  if (!catalog) return <Pending error={error} />;

  const { mode } = catalog;
  if (mode?.game.case === "clash") {
    return (
      <Builder
        catalog={catalog.cards}
        format={mode.game.value.format!}
        terms={{ mode: mode.name, ownedCardsOnly: mode.ownedCardsOnly }}
        actions={(_, legal) => (
          <div class="row middle">
            <button
              class="primary"
              disabled={!legal}
              onClick={() => location.assign(links.quick({ mode: mode.name }))}
            >
              Play <bdi>{mode.name}</bdi>
            </button>
            <span class="muted">{tellSettings(mode)}.</span>
            <HowToPlay game="clash" />
          </div>
        )}
      />
    );
  }
  const format = catalog.formats.find(({ name }) => name === form.format) ?? catalog.formats[0]!;
  const game = { case: "clash", value: { format: { name: format.name }, collapse: form.collapse } } as const;
  const against = (seats: object[]) =>
    task.run((signal) => openTable({ game, seats: [{}, ...seats] }, signal, { deckIsReady: true }));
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
