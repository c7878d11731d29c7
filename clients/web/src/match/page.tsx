// A match's page, for its players and its spectators.
import { useEffect, useState } from "preact/hooks";
import { MatchState, type Match } from "@arbiter/match_pb";
import { matches, withKey } from "../api";
import { retrying } from "../connection";
import { ClashMatch } from "../clash/match";
import { ColorClashMatch } from "../color-clash/match";
import { Confirmed, Copyable, Pending, Problem } from "../controls";
import { useLoaded, useTask } from "../hooks";
import { HowToPlay } from "../how-to-play";
import { absolute, links } from "../links";
import { seatsOf, type Me } from "../sign-in";
import { gameName, seatName } from "../words";
import { withClaims } from "./claims";
import { Ending } from "./ending";
import { fetchMatch } from "./fetching";
import { useFollowing } from "./following";
import { useHandOver } from "./hand-over";
import { join } from "./joining";
import { verdict } from "./outcome";
import type { Answer, Scene } from "./scene";
import { tellClock, tellSettings } from "./terms";
import { Waiting } from "./waiting";

export function MatchPage({ matchId, me }: { matchId: string; me?: Me }) {
  const { value, error } = useLoaded((signal) => fetchMatch(matchId, me?.key, signal), []);
  return value ? <OpenMatch opened={value} me={me} /> : <Pending error={error} />;
}

function OpenMatch({ opened, me }: { opened: Match; me?: Me }) {
  const matchId = opened.id;
  const own = seatsOf(me, opened);
  const sharing = own.length > 1;
  const following = useFollowing(opened, me?.key, own);
  const { view: watched, events, viewTime } = following;
  const match = withClaims(opened, events);
  const settled = watched?.revision === events.length;

  const toJoin = own.filter((seat) => watched?.awaitedSeats.includes(seat));
  const joining = useLoaded(() => join(match, toJoin, me?.key), [toJoin.length > 0]);
  const due = settled ? own.find((seat) => watched.toAct.includes(seat)) : undefined;
  const handOver = useHandOver(match, me?.key, sharing ? due : undefined, watched?.revision ?? 0);
  const task = useTask();
  const [answered, setAnswered] = useState<string>();

  // A hidden tab has only its title to tell with.
  const news = watched?.result ? verdict(match, watched.result, own) : due !== undefined && "Your turn";
  useEffect(() => {
    document.title = `${news ? `${news} · ` : ""}${gameName(match)}`;
    return () => void (document.title = "Clash Arbiter");
  }, [news]);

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
    connected: match.seats.map(({ houseBot, invited }, at) =>
      houseBot || invited || own.includes(at) || watched.result
        ? undefined
        : following.connectedSeats?.includes(at),
    ),
    act: open && !task.busy && answered !== `${seat}/${decision}` ? act : undefined,
    handOver: handOver.screen,
    ending: watched.result && <Ending match={match} result={watched.result} own={own} me={me} />,
  };
  const leaver = seat ?? (watched.state === MatchState.WAITING ? own[0] : undefined);
  const hasLeft = events.some(({ kind }) => kind.case === "departure" && kind.value.seat === leaver);
  const resign = () =>
    task.run(() => retrying(() => matches.resign({ matchId, seat: leaver }, withKey(me?.key))));

  return (
    <div class="stack" data-revision={view.revision}>
      {task.busy && (
        <p class="badge floating sending" role="status">
          Sending your move…
        </p>
      )}
      <Problem error={task.error ?? joining.error ?? handOver.error} />
      {view.game.case === "colorClash" ? (
        <ColorClashMatch scene={scene} table={view.game.value} />
      ) : view.game.case === "clash" ? (
        <ClashMatch scene={scene} clash={view.game.value} borrowed={seat !== own[0]} playerKey={me?.key} />
      ) : (
        scene.ending || <Waiting scene={scene} />
      )}
      <p class="muted">
        {tellSettings(match)}. {match.clock && !watched.result && tellClock(match)}
      </p>
      <footer class="row">
        {own.length === 0 && <span class="badge">Spectating</span>}
        {!match.noSpectators && (
          <Copyable label="Link for spectators" text={absolute(links.watch(matchId))} />
        )}
        {match.game.case && <HowToPlay game={match.game.case} />}
        {leaver !== undefined && !hasLeft && !watched.result && (
          <Confirmed action="Resign" question={`Resign as ${seatName(match, leaver)}?`} onConfirm={resign} />
        )}
      </footer>
    </div>
  );
}
