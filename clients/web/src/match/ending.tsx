// The result, the ways to play on, and the files that let a player check it.
import { AbortCause, type Event, type Match, type Result } from "clash-arbiter/v1/match_pb";
import { matches } from "../api";
import { Copyable, Problem } from "../controls";
import { useLoaded, useTask } from "../hooks";
import { links } from "../links";
import { Inbox } from "../lobby/inbox";
import { OwnRating } from "../lobby/leaderboard";
import { askForRematch } from "../lobby/tables";
import { notesOn } from "../storage";
import { gameId, seatName } from "../words";
import { download, downloadRecord } from "./downloads";
import { fetchMatch } from "./fetching";
import { Outcome } from "./outcome";

/** The seats that a match was called off for. */
function absentFrom(match: Match, result: Result, events: Event[]): number[] {
  const joined = events.flatMap(({ kind }) => (kind.case === "seatJoined" ? [kind.value.seat] : []));
  if (result.abortCause !== AbortCause.IDLE || !match.waitForJoins) return [];
  return match.seats.flatMap(({ houseBot, fixedDeck }, seat) =>
    houseBot || fixedDeck || joined.includes(seat) ? [] : [seat],
  );
}

export function Ending(props: { match: Match; result: Result; own: number[]; events: Event[] }) {
  const { match, result, own, events } = props;
  // Only the arbiter knows who took a seat since the page was opened.
  const { value: ended } = useLoaded((signal) => fetchMatch(match.id, signal), []);
  const { value: signer } = useLoaded((signal) => matches.getPublicKey({}, { signal }), []);
  const mayRematch =
    own.length > 0 && ended?.seats.every((seat) => !seat.invited && (seat.houseBot || seat.playerId));
  const task = useTask();
  const { commitment, entropy = {} } = notesOn(match.id);
  const ownEntropy = Object.values(entropy)[0];
  const file = `match-${match.id}`;
  const command = [
    `arbiter verify ${file}.json --public-key ${signer?.publicKey ?? "KEY"}`,
    commitment ? ` --commitment ${commitment}` : "",
    ownEntropy ? ` --entropy ${ownEntropy}` : "",
  ].join("");

  return (
    <Outcome match={match} result={result} own={own}>
      {absentFrom(match, result, events).map((seat) => (
        <p class="muted">{own.includes(seat) ? "You" : seatName(match, seat)} did not turn up.</p>
      ))}
      {match.rated && own.length > 0 && <OwnRating game={gameId(match)} pool={match.ratingPool} />}
      {mayRematch && <Inbox rematchOf={match.id} />}
      <div class="row">
        {mayRematch && (
          <button class="primary" onClick={() => task.run((signal) => askForRematch(ended!, signal))}>
            {match.rated ? "Rematch, unrated" : "Rematch"}
          </button>
        )}
        <a
          class="button"
          href={
            match.game.case === "clash" ? links.deck(match.mode === "clash" ? "" : match.mode) : links.home
          }
        >
          Play again
        </a>
        {match.game.case === "colorClash" && (
          <a class="button" href={links.replay(match.id)}>
            Replay with every hand
          </a>
        )}
        <button onClick={() => task.run(() => downloadRecord(match.id))}>Download the record</button>
        {commitment && (
          <button onClick={() => download(`${file}.txt`, `${command}\n`)}>Download my commitment</button>
        )}
      </div>
      <Problem error={task.error} />
      <Copyable
        label={`Check the record${commitment ? " against the commitment that you saved before the deal" : ""}`}
        text={command}
      />
    </Outcome>
  );
}
