// Each game's rules in a few lines. docs/color-clash.md and docs/clash.md have them whole.
import { useState } from "preact/hooks";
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
    "A round":
      "Each card acts once, highest MOV first. It swings at the nearest enemy within its range. Armor takes the damage until it is used up, and then HP does.",
    Affinities:
      "Fire, Nature, Air, Water and Earth form a circle. A card hits 2 harder against the next in the circle, 1 harder against the one after, and then 1 and 2 softer.",
    Links:
      "Neighbors of one affinity form a link, and a longer link is stronger. Fire adds damage, Nature heals, Air dodges, Water pierces armor and Earth soaks damage.",
    Defeats: "When a card falls, its side closes up towards the middle, which can make or break links.",
    Training: "A level adds 1% to a card's HP and ATK, and a trait rank 8% to one stat.",
  },
};

export function HowToPlay({ game }: { game: keyof typeof RULES }) {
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
        </Dialog>
      )}
    </>
  );
}
