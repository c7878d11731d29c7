// The script of the page that `arbiter replay --format html` writes. The match is in the page itself.
import { fromBinary, type DescMessage } from "@bufbuild/protobuf";
import { base64Decode } from "@bufbuild/protobuf/wire";
import { render } from "preact";
import { DescribeRulesResponseSchema } from "@arbiter/clash_service_pb";
import { DescribeCardsResponseSchema } from "@arbiter/color_clash_service_pb";
import { MatchSchema } from "@arbiter/match_pb";
import { ReplayStepSchema } from "@arbiter/record_pb";
import { Cards } from "../color-clash/cards";
import { gameName } from "../words";
import type { Swing } from "./chances";
import { Replay } from "./replay";

function read<Schema extends DescMessage>(schema: Schema, text: string) {
  return fromBinary(schema, base64Decode(text));
}

const data: { match: string; cards: string; rules: string; steps: string[]; swings: Swing[] } = JSON.parse(
  document.getElementById("replay")!.textContent,
);
const match = read(MatchSchema, data.match);
document.title = `${match.id} · ${gameName(match)} replay`;
document.body.replaceChildren();
render(
  <main class="replay">
    <Replay
      match={match}
      steps={data.steps.map((step) => read(ReplayStepSchema, step))}
      cards={new Cards(read(DescribeCardsResponseSchema, data.cards))}
      rules={read(DescribeRulesResponseSchema, data.rules)}
      swings={data.swings}
    />
  </main>,
  document.body,
);
