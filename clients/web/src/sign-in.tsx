// Gets the player's key: the saved one, a new guest's, or one that they type. Signing out forgets it.
import { useState } from "preact/hooks";
import type { ComponentChildren } from "preact";
import type { Match } from "@arbiter/match_pb";
import { players, withKey } from "./api";
import { Confirmed, Headline, Pending, Problem } from "./controls";
import { reasonOf } from "./failures";
import { useLoaded, useTask } from "./hooks";
import { links } from "./links";
import { forget, load, save } from "./storage";

export interface Me {
  id: string;
  key: string;
  guest: boolean;
}

export function seatsOf(me: Me | undefined, match: Match): number[] {
  return match.seats.flatMap(({ playerId }, seat) => (playerId === me?.id ? [seat] : []));
}

async function holderOf(key: string): Promise<Me> {
  const { player } = await players.getCurrentPlayer({}, withKey(key));
  save("key", key);
  if (player!.name && !load("name")) save("name", player!.name);
  return { id: player!.id, key, guest: player!.guest };
}

/** Null: the server gives no guest keys, and no good key is saved. */
async function signIn(): Promise<Me | null> {
  const saved = load("key");
  try {
    if (saved) return await holderOf(saved);
  } catch (error) {
    if (reasonOf(error) !== "WRONG_TOKEN") throw error;
  }
  try {
    const { player, key } = await players.createGuest({});
    save("key", key);
    return { id: player!.id, key, guest: true };
  } catch (error) {
    if (reasonOf(error) === "GUESTS_OFF") return null;
    throw error;
  }
}

export function SignedIn({ page }: { page: (me: Me) => ComponentChildren }) {
  const found = useLoaded(signIn, []);
  const [typed, setTyped] = useState<Me>();
  const me = typed ?? found.value;
  if (me) return <>{page(me)}</>;
  if (me !== null) return <Pending error={found.error} />;
  return (
    <KeyForm onSignIn={setTyped}>
      <Headline>This server needs a key</Headline>
      <p class="muted">It admits no guests. Ask its operator for a player key; this browser will keep it.</p>
    </KeyForm>
  );
}

interface ListProps {
  /** Reads the list with no key. */
  probe: () => Promise<unknown>;
  page: (key?: string) => ComponentChildren;
}

/** A public server shows its lists to a visitor who has no key. Any other has the visitor sign in. */
export function SignedInUnlessPublic({ probe, page }: ListProps) {
  const { value: open, error } = useLoaded(async () => !load("key") && Boolean(await probe()), []);
  if (open) return <>{page()}</>;
  if (open === false || reasonOf(error) === "TOKEN_REQUIRED") return <SignedIn page={(me) => page(me.key)} />;
  return <Pending error={error} />;
}

export function SignOut({ me }: { me: Me }) {
  function signOut() {
    forget();
    location.replace(links.signedOut);
  }
  return (
    <Confirmed action="Sign out" question="Sign out?" onConfirm={signOut}>
      <p>
        This browser will forget your key, name, deck and saved commitments.{" "}
        {me.guest
          ? "You are a guest, so you cannot come back to your matches."
          : "Your key signs you in again."}
      </p>
    </Confirmed>
  );
}

export function SignedOut() {
  return (
    <KeyForm onSignIn={() => location.replace(links.home)}>
      <Headline>You are signed out</Headline>
      <p class="muted">
        Sign in with a player key, or <a href={links.home}>play as a new guest</a> if this server admits
        guests.
      </p>
    </KeyForm>
  );
}

function KeyForm({ onSignIn, children }: { onSignIn: (me: Me) => void; children: ComponentChildren }) {
  const [key, setKey] = useState("");
  const task = useTask();
  function submit(event: Event) {
    event.preventDefault();
    task.run(async () => onSignIn(await holderOf(key.trim())));
  }
  return (
    <form class="panel narrow" onSubmit={submit}>
      {children}
      <label class="field">
        <span>Player key</span>
        <input
          type="password"
          required
          pattern="\s*[!-~]+\s*"
          title="A key has no spaces or accents."
          value={key}
          onInput={(event) => setKey(event.currentTarget.value)}
        />
      </label>
      <Problem error={task.error} />
      <button class="primary">Sign in</button>
    </form>
  );
}
