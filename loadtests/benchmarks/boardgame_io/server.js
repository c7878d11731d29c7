// boardgame.io's own server, with its in-memory store.
const { Server } = require("boardgame.io/server");
const { game } = require("./game");

const server = Server({ games: [game], origins: false });

// Needs `node --expose-gc`.
server.router.get("/heap", (context) => {
  global.gc();
  context.body = { bytes: process.memoryUsage().heapUsed };
});

server.run({ port: { host: "127.0.0.1", port: 0 } }).then(({ appServer }) => {
  console.log(JSON.stringify({ event: "listening", port: appServer.address().port }));
});
