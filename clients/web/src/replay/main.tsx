// The script of the page that `arbiter replay --format html` writes. The match is in the page itself.
import { fromBinary, type DescMessage } from "clash-arbiter/protobuf";
import { base64Decode } from "clash-arbiter/protobuf";
import { render } from "preact";
import { DescribeRulesResponseSchema } from "clash-arbiter/v1/clash_service_pb";
import { DescribeCardsResponseSchema } from "clash-arbiter/v1/color_clash_service_pb";
import { MatchSchema } from "clash-arbiter/v1/match_pb";
import { ReplayStepSchema } from "clash-arbiter/v1/record_pb";
import { Cards } from "../color-clash/cards";
import { gameName } from "../words";
import type { Swing } from "./chances";
import { Replay } from "./replay";

function read<Schema extends DescMessage>(schema: Schema, text: string) {
  return fromBinary(schema, base64Decode(text));
}

interface Data {
  match: string;
  cards: string;
  rules: string;
  steps: string[];
  swings: Swing[];
  /** Each link's address, by its text. */
  links: Record<string, string>;
}

const data: Data = JSON.parse(document.getElementById("replay")!.textContent);
const match = read(MatchSchema, data.match);
document.title = `${match.id} · ${gameName(match)} replay`;
document.body.replaceChildren();
render(
  <main class="replay">
    <h1 class="unseen">{document.title}</h1>
    <Replay
      first={Number(location.hash.slice(1))}
      linkTo={(step) => `#${step}`}
      match={match}
      steps={data.steps.map((step) => read(ReplayStepSchema, step))}
      cards={new Cards(read(DescribeCardsResponseSchema, data.cards))}
      rules={read(DescribeRulesResponseSchema, data.rules)}
      swings={data.swings}
    >
      {Object.entries(data.links).map(([text, href]) => (
        <a class="button" href={href}>
          {text}
        </a>
      ))}
    </Replay>
  </main>,
  document.body,
);
