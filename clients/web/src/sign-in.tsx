// Says who the player is, and signs them in: with the saved key, as a new guest, or with one that they type.
import { useState } from "preact/hooks";
import type { ComponentChildren } from "preact";
import { Confirmed, Headline, Pending, Problem } from "./controls";
import { reasonOf } from "./failures";
import { useLoaded, useShared, useTask } from "./hooks";
import { links } from "./links";
import { session, signIn, signOut, type Me } from "./session";
import { playerName } from "./words";

const NOTICES = {
  expired: ["Your key no longer works", "It has run out, or was revoked. Sign in with another."],
  "signed-out": ["You are signed out", "Sign in with a player key, which this browser will keep."],
} as const;

export function WhoYouAre() {
  const me = useShared(session);
  if (me === "unknown") return null;
  return (
    <nav class="you" aria-label="Your account">
      {typeof me !== "string" && (
        <span>
          <bdi>{playerName(me.name, me.id)}</bdi> {me.guest && <span class="badge">Guest</span>}
        </span>
      )}
      {(typeof me === "string" || me.guest) && <a href={links.signIn}>Sign in</a>}
    </nav>
  );
}

/** A first visitor becomes a guest unasked. Anyone whose key has gone is told so. */
export function SignedIn({ page }: { page: (me: Me) => ComponentChildren }) {
  const me = useShared(session);
  const { error } = useLoaded(async () => me === "nobody" && signIn(""), [me === "nobody"]);
  if (typeof me !== "string") return <Own key={me.id}>{page(me)}</Own>;
  if (me === "expired" || me === "signed-out")
    return <KeyForm title={NOTICES[me][0]} text={NOTICES[me][1]} orGuest />;
  if (reasonOf(error) !== "GUESTS_OFF") return <Pending error={error} />;
  const advice = "It admits no guests. Ask its operator for a player key; this browser will keep it.";
  return <KeyForm title="This server needs a key" text={advice} />;
}

/** Its key starts the page afresh for another player. */
function Own({ children }: { children: ComponentChildren }) {
  return <>{children}</>;
}

/** For what a stranger may be able to read. `probe` tries that, and if it is refused the visitor signs in. */
export function OpenToAll({
  probe,
  page,
}: {
  probe: () => Promise<unknown>;
  page: (me?: Me) => ComponentChildren;
}) {
  const me = useShared(session);
  const isStranger = typeof me === "string" && me !== "unknown";
  const { value: open, error } = useLoaded(async () => isStranger && Boolean(await probe()), [isStranger]);
  if (!isStranger || reasonOf(error) === "TOKEN_REQUIRED") return <SignedIn page={page} />;
  return open ? <>{page()}</> : <Pending error={error} />;
}

/** `from` is the address to go back to. */
export function SignInPage({ from }: { from: string }) {
  const me = useShared(session);
  const loss = typeof me !== "string" && me.guest ? " You will lose this guest's matches and deck." : "";
  const back = () => location.replace(from);
  return <KeyForm title="Sign in" text={`This browser will keep your player key.${loss}`} onSignIn={back} />;
}

export function SignOut({ me }: { me: Me }) {
  return (
    <Confirmed action="Sign out" question="Sign out?" onConfirm={signOut}>
      <p>
        This browser will forget your key, deck and saved commitments.{" "}
        {me.guest
          ? "You are a guest, so you cannot come back to your matches."
          : "Your key signs you in again."}
      </p>
    </Confirmed>
  );
}

function KeyForm(props: { title: string; text: string; orGuest?: boolean; onSignIn?: () => void }) {
  const [key, setKey] = useState("");
  const task = useTask();
  function submit(event: Event) {
    event.preventDefault();
    task.run(() => signIn(key.trim()).then(props.onSignIn));
  }
  return (
    <form class="panel narrow" onSubmit={submit}>
      <Headline>{props.title}</Headline>
      <p class="muted">{props.text}</p>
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
      {props.orGuest && (
        <button type="button" onClick={() => task.run(() => signIn(""))}>
          Play as a new guest
        </button>
      )}
    </form>
  );
}
