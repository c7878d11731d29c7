// Saves a match's files.
import { toJsonString } from "clash-arbiter/protobuf";
import { RecordSchema } from "clash-arbiter/v1/record_pb";
import { matches } from "../api";

export function download(name: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export async function downloadRecord(matchId: string): Promise<void> {
  const { record } = await matches.getRecord({ matchId });
  download(`match-${matchId}.json`, toJsonString(RecordSchema, record!, { prettySpaces: 1 }));
}
