// A game's rules, with the tables that the server gives.
import { clash } from "./api";
import { RuleTables } from "./clash/rule-tables";
import { Problem } from "./controls";
import { useLoaded } from "./hooks";
import { Rules, type Game } from "./rules";

export function HowToPlay({ game }: { game: Game }) {
  return <Rules game={game}>{game === "clash" && <ServedTables />}</Rules>;
}

function ServedTables() {
  const { value, error } = useLoaded((signal) => clash.describeRules({}, { signal }), []);
  return value ? <RuleTables rules={value} /> : <Problem error={error} />;
}
