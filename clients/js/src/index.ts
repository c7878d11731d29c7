export { Arbiter } from "./arbiter.js";
export type { CallOptions, Settings } from "./connection.js";
export { ArbiterError } from "./errors.js";
export { Card, Color, Move } from "./gen/arbiter/v1/color_clash_pb.js";
export type { Answer, Turn } from "./play.js";
export { randomHex } from "./random.js";
export type { Update } from "./watch.js";
