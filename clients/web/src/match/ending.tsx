// The result, and the files that let a player check it.
import { toJsonString } from "@bufbuild/protobuf";
import type { Match, Result } from "@arbiter/match_pb";
import { RecordSchema } from "@arbiter/record_pb";
import { matches, withKey } from "../api";
import { retrying } from "../connection";
import { Copyable, Problem } from "../controls";
import { useTask } from "../hooks";
import { links } from "../links";
import { notesOn } from "../storage";
import { Outcome } from "./outcome";

function download(name: string, text: string) {
  const href = URL.createObjectURL(new Blob([text]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function Ending(props: { match: Match; result: Result; own: number[]; playerKey?: string }) {
  const { match, result } = props;
  const task = useTask();
  const { commitment, entropy = {} } = notesOn(match.id);
  const ownEntropy = Object.values(entropy)[0];
  const file = `match-${match.id}`;
  const command = [
    `arbiter verify ${file}.json`,
    commitment ? ` --commitment ${commitment}` : "",
    ownEntropy ? ` --entropy ${ownEntropy}` : "",
  ].join("");

  async function downloadRecord() {
    const { record } = await retrying(() =>
      matches.getRecord({ matchId: match.id }, withKey(props.playerKey)),
    );
    download(`${file}.json`, toJsonString(RecordSchema, record!, { prettySpaces: 1 }));
  }

  return (
    <Outcome match={match} result={result} own={props.own}>
      <div class="row">
        <a class="button primary" href={match.game.case === "clash" ? links.deck : links.home}>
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
