// A stdio bot for both games, with no dependencies. Log with console.error, since console.log answers.
const readline = require("node:readline");

function act(view) {
  // The playable cards are listed first, and then the draw or the pass.
  if (view.colorClash) return view.colorClash.legalMoves[0];
  const cheapest = view.clash.catalog.sort((a, b) => a.tier - b.tier || a.stage - b.stage).slice(0, 5);
  return JSON.stringify({ deck: { cards: cheapest.map((card) => ({ cardId: card.id })) } });
}

readline.createInterface({ input: process.stdin }).on("line", (line) => console.log(act(JSON.parse(line).view)));
