// The smallest shedding game: follow the top card's color or number, or draw. It has no special cards.
const { INVALID_MOVE } = require("boardgame.io/core");

const NUMBERS = 13;
const HAND_SIZE = 7;
const MAX_TURNS = 2000;
// Two of each number in four colors, to be near Color Clash's deck in size.
const DECK = Array.from({ length: 2 * 4 * NUMBERS }, (_, place) => place % (4 * NUMBERS));

const colorOf = (card) => Math.floor(card / NUMBERS);
const fits = (card, top) => colorOf(card) === colorOf(top) || card % NUMBERS === top % NUMBERS;

function play({ G, playerID }, card) {
  const place = G.hands[playerID].indexOf(card);
  if (place < 0 || !fits(card, G.top)) return INVALID_MOVE;
  G.hands[playerID].splice(place, 1);
  G.discards.push(G.top);
  G.top = card;
}

function draw({ G, playerID, random }) {
  if (!G.pile.length) [G.pile, G.discards] = [random.Shuffle(G.discards), []];
  if (G.pile.length) G.hands[playerID].push(G.pile.pop());
}

const game = {
  name: "shedding",
  setup({ random }) {
    const pile = random.Shuffle(DECK);
    return { hands: [pile.splice(0, HAND_SIZE), pile.splice(0, HAND_SIZE)], top: pile.pop(), pile, discards: [] };
  },
  moves: { play: { move: play, client: false }, draw: { move: draw, client: false } },
  turn: { minMoves: 1, maxMoves: 1 },
  endIf({ G, ctx }) {
    const winner = G.hands.findIndex((hand) => !hand.length);
    if (winner >= 0 || ctx.turn > MAX_TURNS) return { winner };
  },
  playerView: ({ G, playerID }) => ({
    hand: G.hands[playerID],
    handSizes: G.hands.map((hand) => hand.length),
    top: G.top,
    pileSize: G.pile.length,
  }),
  // Spares the server a copy of the state for each move.
  disableUndo: true,
};

module.exports = { game, fits };
