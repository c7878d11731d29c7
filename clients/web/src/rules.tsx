// Each game's rules in a few lines. docs/color-clash.md and docs/clash.md have them whole.
import { useState } from "preact/hooks";
import type { ComponentChildren } from "preact";
import { Anatomy } from "./clash/anatomy";
import { Dialog } from "./controls";

const RULES = {
  colorClash: {
    "The aim": "Everyone starts with seven cards. The first to play their last card wins the hand.",
    "Your turn":
      "Play a card with the color in play or the top card's symbol, or a wild card. Those that fit glow. Or draw one card, and then play it or pass.",
    "Clash!": "Play a number on its exact twin, and you go again.",
    "Freeze and Flip":
      "Freeze skips the next player. Flip turns the order around; between two players it skips too.",
    "Prism and Storm": "These are wild: you name the next color.",
    Penalties:
      "Surge aims two cards at the next player, and Storm four. They can add a Surge or Storm and pass it on, send it back with a Mirror, or take all the cards and lose the turn.",
  },
  clash: {
    "The aim":
      "Line up five different cards within the format's limits. Both decks stay sealed until both are in, and then the battle plays itself. The last side standing wins; after 100 rounds, the one with more HP.",
    Training:
      "A level adds 1% to a card's HP and ATK, and a trait rank 8% to one stat. The hexagon shows the six ranks.",
    "A round":
      "Each card acts once, highest MOV first. A tie goes to higher SPD, then to the lane nearer the middle, then to the card's id, and last to a coin.",
    "A swing":
      "A card swings at the nearest enemy in range; among equals, at the highest ATK, the lowest HP and then the first lane. The enemy may dodge: its own chance is hidden, and at most 10%. Otherwise the hit is ATK plus the affinity bonus below, and at least 1.",
    Defeats:
      "A side that loses a card closes up towards the middle, which can make or break links. The match's settings say when: at once, or at the end of the round.",
    Links:
      "Neighbors of one affinity form a link, and a longer link has a higher tier. Neutral cards form none.",
  },
};

export type Game = keyof typeof RULES;

/** A button that opens the rules, with `children` below them. It calls no server, so a replay's file has it too. */
export function Rules({ game, children }: { game: Game; children?: ComponentChildren }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button type="button" onClick={() => setOpen(true)}>
        How to play
      </button>
      {open && (
        <Dialog title="How to play" close="Close" onClose={() => setOpen(false)}>
          {Object.entries(RULES[game]).map(([topic, rule]) => (
            <p class="rule">
              <strong>{topic}</strong> {rule}
            </p>
          ))}
          {game === "clash" && <Anatomy />}
          {children}
        </Dialog>
      )}
    </>
  );
}
