// The server that this page came from.
import { Arbiter } from "clash-arbiter";

// Whether to serve it without TLS was the operator's choice.
export const arbiter = new Arbiter(new URL(".", location.href).href, {
  retryMs: Infinity,
  trustedNetwork: true,
});
export const { matches, lobby, players, modes, colorClash, clash, ratings, tournaments } = arbiter;
