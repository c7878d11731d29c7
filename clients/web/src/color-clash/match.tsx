// A match of Color Clash, as one seat or a spectator sees it.
import type { ColorClashView, Move } from "clash-arbiter/v1/color_clash_pb";
import { colorClash } from "../api";
import { Pending } from "../controls";
import { useLoaded } from "../hooks";
import type { Scene } from "../match/scene";
import { tableAhead } from "./ahead";
import { Cards } from "./cards";
import { Hand } from "./hand";
import { Table } from "./table";

export function ColorClashMatch({ scene, table: seen }: { scene: Scene; table: ColorClashView }) {
  const { value: cards, error } = useLoaded(async () => new Cards(await colorClash.describeCards({})), []);
  if (!cards) return <Pending error={error} />;
  const { act } = scene;
  const table = tableAhead(scene, seen);
  const play = act && ((move: Move) => act({ kind: { case: "move", value: move } }));
  return (
    <Table scene={scene} table={table} cards={cards} play={play}>
      {scene.ending ||
        scene.handOver ||
        (table.hand.length > 0 && <Hand cards={cards} table={table} play={play} />)}
    </Table>
  );
}
