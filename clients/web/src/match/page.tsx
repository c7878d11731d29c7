// A match's page, for its players and its spectators.
import { useEffect, useState } from "preact/hooks";
import { MatchState, type Match } from "@arbiter/match_pb";
import { matches, retrying, withKey } from "../api";
import { ClashMatch } from "../clash/match";
import { ColorClashMatch } from "../color-clash/match";
import { Copyable, Dialog, Pending, Problem } from "../controls";
import { useLoaded, useTask } from "../hooks";
import { absolute, links } from "../links";
import type { Me } from "../sign-in";
import { gameName, seatName } from "../words";
import { withClaims } from "./claims";
import { Ending } from "./ending";
import { useFollowing } from "./following";
import { useHandOver } from "./hand-over";
import { join } from "./joining";
import type { Answer, Scene } from "./scene";
import { Waiting } from "./waiting";

export function MatchPage({ matchId, me }: { matchId: string; me?: Me }) {
  const { value, error } = useLoaded(async (signal) => {
    // With a key, a player who has two seats would have to name one.
    const { match } = await matches.getMatch({ matchId }, { signal }).catch((error) => {
      if (!me) throw error;
      return matches.getMatch({ matchId }, withKey(me.key, signal));
    });
    return match;
  }, []);
  return value ? <OpenMatch opened={value} me={me} /> : <Pending error={error} />;
}

function OpenMatch({ opened, me }: { opened: Match; me?: Me }) {
  const matchId = opened.id;
  const own = opened.seats.flatMap(({ playerId }, seat) => (playerId === me?.id ? [seat] : []));
  const sharing = own.length > 1;
  const following = useFollowing(matchId, sharing ? undefined : me?.key, own);
  const { view: watched, events, viewTime } = following;
  const match = withClaims(opened, events);
  const settled = watched?.revision === events.length;

  const toJoin = own.filter((seat) => watched?.awaitedSeats.includes(seat));
  const joining = useLoaded(() => join(match, toJoin, me?.key), [toJoin.length > 0]);
  const due = settled ? own.find((seat) => watched.toAct.includes(seat)) : undefined;
  const handOver = useHandOver(match, me?.key, sharing ? due : undefined, watched?.revision ?? 0);
  const task = useTask();
  const [answered, setAnswered] = useState<string>();

  useEffect(() => {
    document.title = `${due === undefined ? "" : "Your turn · "}${gameName(match)}`;
    return () => void (document.title = "Clash Arbiter");
  }, [due]);

  if (!watched || following.error) return <Pending error={following.error} />;
  const view = handOver.view ?? watched;
  const { seat, decision } = view;

  function act(action: Answer) {
    task.run(async () => {
      await retrying(() => matches.submitAction({ matchId, seat, decision, action }, withKey(me?.key)));
      // The watch brings what follows. Until it does, this decision must not look open.
      setAnswered(`${seat}/${decision}`);
    });
  }

  const open = seat !== undefined && seat === due && decision === watched.decision;
  const scene: Scene = {
    match,
    view: { ...view, timeLeft: watched.timeLeft },
    viewTime,
    events,
    act: open && !task.busy && answered !== `${seat}/${decision}` ? act : undefined,
    handOver: handOver.screen,
    ending: watched.result && <Ending match={match} result={watched.result} own={own} playerKey={me?.key} />,
  };
  const leaver = seat ?? (watched.state === MatchState.WAITING ? own[0] : undefined);
  const hasLeft = events.some(({ kind }) => kind.case === "departure" && kind.value.seat === leaver);
  const resign = () =>
    task.run(() => retrying(() => matches.resign({ matchId, seat: leaver }, withKey(me?.key))));

  return (
    <div class="stack" data-revision={view.revision}>
      {following.offline && (
        <p class="problem" role="status">
          The connection was lost. Reconnecting…
        </p>
      )}
      <Problem error={task.error ?? joining.error ?? handOver.error} />
      {view.game.case === "colorClash" ? (
        <ColorClashMatch scene={scene} table={view.game.value} />
      ) : view.game.case === "clash" ? (
        <ClashMatch scene={scene} clash={view.game.value} />
      ) : (
        scene.ending || <Waiting match={match} awaited={view.awaitedSeats} />
      )}
      <footer class="row">
        {own.length === 0 && <span class="badge">Spectating</span>}
        {!match.noSpectators && (
          <Copyable label="Link for spectators" text={absolute(links.watch(matchId))} />
        )}
        {leaver !== undefined && !hasLeft && !watched.result && (
          <Resign name={seatName(match, leaver)} onResign={resign} />
        )}
      </footer>
    </div>
  );
}

function Resign({ name, onResign }: { name: string; onResign: () => void }) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <button onClick={() => setAsking(true)}>Resign</button>
      {asking && (
        <Dialog title={`Resign as ${name}?`} onClose={() => setAsking(false)}>
          <button class="primary" onClick={() => (setAsking(false), onResign())}>
            Yes, resign
          </button>
        </Dialog>
      )}
    </>
  );
}
