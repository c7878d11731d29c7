// What a browser gets for "#websocket". Node gets the package `ws`, since it has no WebSocket before 22.
export const WebSocket = globalThis.WebSocket;
