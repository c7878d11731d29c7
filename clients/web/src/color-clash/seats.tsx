// Each seat's cards, score, clock and last-card mark.
import type { ColorClashView } from "clash-arbiter/v1/color_clash_pb";
import { Clock } from "../match/clock";
import { Presence } from "../match/presence";
import type { Scene } from "../match/scene";
import { counted, seatName } from "../words";

const MAX_BACKS = 12;

export function Seats({ scene, table }: { scene: Scene; table: ColorClashView }) {
  return (
    <ol class="seats" aria-label="Seats">
      {table.handSizes.map((size, seat) => {
        const won = table.score[seat] ?? 0;
        const left = table.leftSeats.includes(seat);
        return (
          <li class={left ? "left" : ""} aria-current={seat === table.turn && !scene.view.result}>
            <div class="line">
              <strong>{seatName(scene.match, seat)}</strong>
              {seat === scene.view.seat && <span class="muted">you</span>}
              <span
                class="score"
                role="img"
                aria-label={`${won} of ${counted(table.handsToWin, "hand")} won`}
              >
                {Array.from({ length: table.handsToWin }, (_, hand) => (
                  <i class={hand < won ? "won" : ""} />
                ))}
              </span>
            </div>
            <div class="line">
              <span class="backs">
                {Array.from({ length: Math.min(size, MAX_BACKS) }, () => (
                  <i />
                ))}
              </span>
              {table.lastCardSeats.includes(seat) ? (
                <span class="badge urgent">Last card</span>
              ) : (
                <span class="muted">{left ? "Left" : counted(size, "card")}</span>
              )}
              <Clock scene={scene} seat={seat} />
            </div>
            {scene.view.standInSeats.includes(seat) && <small>A computer is standing in</small>}
            {!left && <Presence scene={scene} seat={seat} />}
          </li>
        );
      })}
    </ol>
  );
}
