// The affinity table and the table of link effects, as DescribeRules gives them.
import type { Affinity } from "clash-arbiter/v1/clash_pb";
import type { DescribeRulesResponse, LinkEffect } from "clash-arbiter/v1/clash_service_pb";
import { signed } from "../words";
import { affinityClass, AffinityMark, affinityName } from "./face";

export function RuleTables({ rules: { affinityBonuses, linkEffects } }: { rules: DescribeRulesResponse }) {
  const attackers = [...Map.groupBy(affinityBonuses, ({ attacker }) => attacker)];
  return (
    <>
      <table class="rule-table bonuses">
        <caption>What a hit gains, by attacker (row) and defender (column)</caption>
        <thead>
          <tr>
            <td />
            {attackers[0]?.[1].map(({ defender }) => (
              <th scope="col" class={affinityClass(defender)}>
                <AffinityMark affinity={defender} />
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {attackers.map(([attacker, row]) => (
            <tr>
              <AffinityHead affinity={attacker} />
              {row.map(({ bonus }) => (
                <td class={bonus > 0 ? "gain" : bonus < 0 ? "loss" : "muted"}>{bonus && signed(bonus)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      <table class="rule-table effects">
        <caption>What a link does for each of its cards</caption>
        <thead>
          <tr>
            <th>Link</th>
            <th>Tier</th>
            <th>Cards</th>
            <th>Effect</th>
          </tr>
        </thead>
        {[...Map.groupBy(linkEffects, ({ affinity }) => affinity)].map(([affinity, tiers]) => (
          <tbody>
            {tiers.map((link, row) => (
              <tr>
                {row === 0 && <AffinityHead affinity={affinity} rows={tiers.length} />}
                <td>{link.tier}</td>
                <td>{sizeOf(link)}</td>
                <td>{link.effect}</td>
              </tr>
            ))}
          </tbody>
        ))}
      </table>
    </>
  );
}

function sizeOf({ minCards, maxCards }: LinkEffect): string {
  return minCards === maxCards ? `${minCards}` : `${minCards}–${maxCards}`;
}

function AffinityHead({ affinity, rows = 1 }: { affinity: Affinity; rows?: number }) {
  return (
    <th scope="row" rowSpan={rows} class={affinityClass(affinity)}>
      <span aria-hidden="true">
        <AffinityMark affinity={affinity} />
      </span>{" "}
      {affinityName(affinity)}
    </th>
  );
}
