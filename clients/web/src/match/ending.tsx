// The result, the ways to play on, and the files that let a player check it.
import { toJsonString } from "@bufbuild/protobuf";
import type { Match, Result } from "@arbiter/match_pb";
import { RecordSchema } from "@arbiter/record_pb";
import { matches, withKey } from "../api";
import { retrying } from "../connection";
import { Copyable, Problem } from "../controls";
import { useLoaded, useTask } from "../hooks";
import { links } from "../links";
import { Inbox } from "../lobby/inbox";
import { OwnRating } from "../lobby/leaderboard";
import { askForRematch } from "../lobby/tables";
import type { Me } from "../sign-in";
import { notesOn } from "../storage";
import { fetchMatch } from "./fetching";
import { Outcome } from "./outcome";

function download(name: string, text: string) {
  const href = URL.createObjectURL(new Blob([text]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function Ending(props: { match: Match; result: Result; own: number[]; me?: Me }) {
  const { match, result, own, me } = props;
  // Only the arbiter knows who took a seat since the page was opened.
  const { value: ended } = useLoaded((signal) => fetchMatch(match.id, me?.key, signal), []);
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

  async function downloadRecord() {
    const { record } = await retrying(() => matches.getRecord({ matchId: match.id }, withKey(me?.key)));
    download(`${file}.json`, toJsonString(RecordSchema, record!, { prettySpaces: 1 }));
  }

  return (
    <Outcome match={match} result={result} own={own}>
      {match.rated && own.length > 0 && (
        <OwnRating game={match.game.case === "clash" ? "clash" : "color-clash"} playerKey={me?.key} />
      )}
      {mayRematch && <Inbox me={me!} rematchOf={match.id} />}
      <div class="row">
        {mayRematch && (
          <button class="primary" onClick={() => task.run(() => askForRematch(me!, match.id))}>
            Rematch
          </button>
        )}
        <a class="button" href={match.game.case === "clash" ? links.deck : links.home}>
          Play again
        </a>
        {match.game.case === "colorClash" && (
          <a class="button" href={links.replay(match.id)}>
            Replay with every hand
          </a>
        )}
        <button onClick={() => task.run(downloadRecord)}>Download the record</button>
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
