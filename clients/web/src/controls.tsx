// Small controls that several pages share.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ComponentChildren } from "preact";
import { messageOf, reasonOf } from "./failures";
import { links } from "./links";

export function Problem({ error }: { error: unknown }) {
  return error ? (
    <p class="problem" role="alert">
      {messageOf(error)}
    </p>
  ) : null;
}

/** Stands in for a page that is loading, or that could not. */
export function Pending({ error }: { error?: unknown }) {
  if (!error) return <p class="muted centered">Loading…</p>;
  return (
    <section class="panel narrow">
      <Problem error={error} />
      <div class="row">
        {["NO_SPECTATORS", "TOKEN_REQUIRED", "CANNOT_BE_RATED"].includes(reasonOf(error)) ? (
          <a class="button primary" href={links.signIn}>
            Sign in with a key
          </a>
        ) : (
          <button onClick={() => location.reload()}>Try again</button>
        )}
        <a class="button" href={links.home}>
          Back to the lobby
        </a>
      </div>
    </section>
  );
}

/** Takes the focus, so that the keyboard and a screen reader start from what has just appeared. */
export function Headline({ children }: { children: ComponentChildren }) {
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => heading.current?.focus(), []);
  return (
    <h2 ref={heading} tabIndex={-1}>
      {children}
    </h2>
  );
}

/** Leads to a list's next page, if it has one. */
export function NextPage(props: { token: string; link: (token: string) => string; text?: string }) {
  const { token, link, text = "Older" } = props;
  return token ? (
    <a class="button" href={link(token)}>
      {text}
    </a>
  ) : null;
}

interface ChoiceProps<T> {
  label: string;
  value: T;
  options: readonly T[];
  text?: (option: T) => string;
  onChange: (option: T) => void;
}

export function Choice<T>({ label, value, options, text = String, onChange }: ChoiceProps<T>) {
  return (
    <label class="field">
      <span>{label}</span>
      <select onChange={(event) => onChange(options[event.currentTarget.selectedIndex]!)}>
        {options.map((option) => (
          <option selected={option === value}>{text(option)}</option>
        ))}
      </select>
    </label>
  );
}

/** `onChange` is called when the player has finished typing. */
export function NameField(props: { label: string; value: string; onChange: (name: string) => void }) {
  return (
    <label class="field">
      <span>{props.label}</span>
      <input
        maxLength={64}
        defaultValue={props.value}
        onChange={(event) => props.onChange(event.currentTarget.value)}
      />
    </label>
  );
}

export function Copyable({ label, text }: { label: string; text: string }) {
  const input = useRef<HTMLInputElement>(null);
  const [copied, setCopied] = useState(false);
  function copy() {
    // Over plain HTTP there is no clipboard, and the selection has to do.
    input.current?.select();
    navigator.clipboard?.writeText(text).then(
      () => setCopied(true),
      () => setCopied(false),
    );
  }
  return (
    <div class="copyable">
      <label class="field">
        <span>{label}</span>
        <input ref={input} readOnly value={text} />
      </label>
      <button onClick={copy} onBlur={() => setCopied(false)}>
        {copied ? "Copied" : "Copy"}
      </button>
    </div>
  );
}

/** A modal dialog, which holds the focus and closes on Escape. */
export function Dialog(props: {
  title: string;
  close?: string;
  onClose: () => void;
  children: ComponentChildren;
}) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    dialog.current?.showModal();
    // The focus may have scrolled a long text to its end.
    dialog.current?.scrollTo(0, 0);
  }, []);
  return (
    <dialog ref={dialog} class="panel" aria-label={props.title} onClose={props.onClose}>
      <h2>{props.title}</h2>
      {props.children}
      <button type="button" onClick={() => dialog.current?.close()}>
        {props.close ?? "Cancel"}
      </button>
    </dialog>
  );
}

/** A button that asks before it does what cannot be undone. */
export function Confirmed(props: {
  action: string;
  question: string;
  onConfirm: () => void;
  children?: ComponentChildren;
}) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <button onClick={() => setAsking(true)}>{props.action}</button>
      {asking && (
        <Dialog title={props.question} onClose={() => setAsking(false)}>
          {props.children}
          <button class="primary" onClick={() => (setAsking(false), props.onConfirm())}>
            Yes, {props.action.toLowerCase()}
          </button>
        </Dialog>
      )}
    </>
  );
}
