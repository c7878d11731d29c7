// Plays 50 matches at a time, with a WebSocket for each seat that is kept from match to match.
//
//   node players.js PORT play SECONDS            whole matches, as fast as the server allows
//   node players.js PORT seat MATCHES ACTIONS    leaves matches half played, and reports the server's heap
//
// It speaks the socket protocol itself, since boardgame.io's client would run the game too, and be the bottleneck.
const { io } = require("socket.io-client");
const { game, fits } = require("./game");

const TABLES = 50;
const PATIENCE_MS = 30_000;
const [port, task, ...numbers] = process.argv.slice(2);
const origin = `http://127.0.0.1:${port}`;
const latencies = [];

async function ask(path, body) {
  const post = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(origin + path, body && post);
  if (!response.ok) throw new Error(`${path}: ${response.status}`);
  return response.json();
}

const next = (socket, event) => new Promise((resolve) => socket.once(event, (...values) => resolve(values[1])));

async function playMatch(sockets, maxActions) {
  const { matchID } = await ask(`/games/${game.name}/create`, { numPlayers: 2 });
  const credentials = [];
  let states = [];
  for (const [seat, socket] of sockets.entries()) {
    const joined = await ask(`/games/${game.name}/${matchID}/join`, { playerID: `${seat}`, playerName: "bot" });
    credentials.push(joined.playerCredentials);
    socket.emit("sync", matchID, `${seat}`, credentials[seat], 2);
    states.push((await next(socket, "sync")).state);
  }
  for (let actions = 0; actions < maxActions && !states[0].ctx.gameover; actions++) {
    const playerID = states[0].ctx.currentPlayer;
    const { G, _stateID } = states[playerID];
    const plays = G.hand.filter((card) => fits(card, G.top));
    const move = plays.length
      ? { type: "play", args: [plays[Math.floor(Math.random() * plays.length)]] }
      : { type: "draw", args: [] };
    const action = { type: "MAKE_MOVE", payload: { ...move, playerID, credentials: credentials[playerID] } };
    const sentAt = performance.now();
    sockets[playerID].emit("update", action, _stateID, matchID, playerID);
    states = await Promise.all(sockets.map((socket) => next(socket, "update")));
    if (states[0]._stateID !== _stateID + 1) throw new Error(`match ${matchID} did not take a move`);
    latencies.push(performance.now() - sentAt);
  }
}

const connect = () => io(`${origin}/${game.name}`, { transports: ["websocket"], forceNew: true });
const tables = Array.from({ length: TABLES }, () => [connect(), connect()]);

async function play(seconds) {
  const began = performance.now();
  await Promise.all(
    tables.map(async (sockets) => {
      while (performance.now() - began < seconds * 1000) await playMatch(sockets, Infinity);
    }),
  );
  latencies.sort((a, b) => a - b);
  return {
    actions_per_second: latencies.length / ((performance.now() - began) / 1000),
    p99_ms: latencies[Math.ceil(latencies.length * 0.99) - 1],
  };
}

async function seat(matches, actions) {
  const round = () => Promise.all(tables.map((sockets) => playMatch(sockets, actions)));
  // The first round pays for the sockets and for compiled code.
  await round();
  const before = await ask("/heap");
  let made = 0;
  for (; made < matches; made += TABLES) await round();
  return { matches: made, heap_growth_bytes: (await ask("/heap")).bytes - before.bytes };
}

// The server answers a bad move with silence.
let answered = -1;
setInterval(() => {
  if (answered === latencies.length) throw new Error("the server has stopped answering");
  answered = latencies.length;
}, PATIENCE_MS);

({ play, seat })[task](...numbers.map(Number)).then((result) => {
  process.stdout.write(JSON.stringify({ actions: latencies.length, ...result }), () => process.exit());
});
