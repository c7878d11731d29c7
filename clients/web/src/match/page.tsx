// A match's page, for its players and its spectators.
import { useEffect, useState } from "preact/hooks";
import { Attention, pageTitle } from "../attention";
import { wasFought } from "../clash/battle";
import { notesOn } from "../storage";
import { MatchState, type Match } from "clash-arbiter/v1/match_pb";
import { matches } from "../api";
import { ClashMatch } from "../clash/match";
import { ColorClashMatch } from "../color-clash/match";
import { Confirmed, Copyable, Pending, Problem } from "../controls";
import { useLoaded, useTask } from "../hooks";
import { HowToPlay } from "../how-to-play";
import { absolute, links } from "../links";
import { seatsOf, type Me } from "../session";
import { gameName, seatName } from "../words";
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
  const { value, error } = useLoaded((signal) => fetchMatch(matchId, signal), []);
  // A private match has no spectators, so its link takes a player to their own seat.
  useEffect(() => void (value?.noSpectators && !me && location.replace(links.play(matchId))), [value]);
  return (
    <>
      {me && (error || (value && seatsOf(me, value).length < 2)) && <Attention shown={matchId} />}
      {value && (me || !value.noSpectators) ? (
        <OpenMatch opened={value} me={me} />
      ) : (
        <Pending error={error} />
      )}
    </>
  );
}

/** Its seats as they are now. One that a rematch keeps for a player has their name. */
function useSeated(opened: Match, claims: number): Match {
  const match =
    useLoaded(async (signal) => (claims ? fetchMatch(opened.id, signal) : opened), [claims]).value ?? opened;
  const { invitees = [] } = notesOn(match.id);
  return {
    ...match,
    seats: match.seats.map((seat, at) =>
      seat.invited && invitees[at] ? { ...seat, name: invitees[at] } : seat,
    ),
  };
}

function OpenMatch({ opened, me }: { opened: Match; me?: Me }) {
  const matchId = opened.id;
  const own = seatsOf(me, opened);
  const sharing = own.length > 1;
  const following = useFollowing(opened, own);
  const { view: watched, events, viewTime } = following;
  const match = useSeated(opened, events.filter(({ kind }) => kind.case === "seatClaimed").length);
  const settled = watched?.revision === events.length;

  const toJoin = own.filter((seat) => watched?.awaitedSeats.includes(seat));
  const joining = useLoaded(() => join(match, toJoin), [toJoin.length > 0]);
  const due = settled ? own.find((seat) => watched.toAct.includes(seat)) : undefined;
  const handOver = useHandOver(match, sharing ? due : undefined, watched?.revision ?? 0);
  // Apart, so that resigning does not wait for a move that is being tried again.
  const [task, leaving] = [useTask(), useTask()];
  const [answered, setAnswered] = useState<string>();

  // A hidden tab has only its title to tell with.
  const result =
    watched?.result && (wasFought({ events }) ? "The battle is ready" : verdict(match, watched.result, own));
  const news = result ?? (due !== undefined && "Your turn");
  useEffect(() => {
    pageTitle.set((document.title = `${news ? `${news} · ` : ""}${gameName(match)}`));
    return () => pageTitle.set(((document.title = "Clash Arbiter"), ""));
  }, [news]);

  if (!watched || following.error) return <Pending error={following.error} />;
  const view = handOver.view ?? watched;
  const { seat, decision } = view;

  function act(action: Answer) {
    task.run(async (signal) => {
      await matches.submitAction({ matchId, seat, decision, action }, { signal });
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
    ending: watched.result && <Ending match={match} result={watched.result} own={own} events={events} />,
  };
  const leaver = seat ?? (watched.state === MatchState.WAITING ? own[0] : undefined);
  const hasLeft = events.some(({ kind }) => kind.case === "departure" && kind.value.seat === leaver);
  // With no signal, since it must be sent even if the player leaves the page at once.
  const resign = () => leaving.run(() => matches.resign({ matchId, seat: leaver }));
  const stoodIn = watched.result ? undefined : own.find((seat) => watched.standInSeats.includes(seat));
  const waiting = watched.state === MatchState.WAITING;

  return (
    <div class="stack" data-revision={view.revision}>
      {task.busy && (
        <p class="badge floating sending" role="status">
          Sending your move…
        </p>
      )}
      <Problem
        error={leaving.error ?? (hasLeft ? undefined : task.error) ?? joining.error ?? handOver.error}
      />
      {stoodIn !== undefined && (
        <p class="attention" role="alert">
          You ran out of time, so a computer is playing for you.{" "}
          <button onClick={() => leaving.run(() => matches.dismissStandIn({ matchId, seat: stoodIn }))}>
            Take my seat back
          </button>
        </p>
      )}
      {view.game.case === "colorClash" ? (
        <ColorClashMatch scene={scene} table={view.game.value} />
      ) : view.game.case === "clash" ? (
        <ClashMatch scene={scene} clash={view.game.value} borrowed={seat !== own[0]} />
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
          <Confirmed
            action={waiting ? "Call it off" : "Resign"}
            question={waiting ? "Call the match off?" : `Resign as ${seatName(match, leaver)}?`}
            onConfirm={resign}
          />
        )}
      </footer>
    </div>
  );
}
