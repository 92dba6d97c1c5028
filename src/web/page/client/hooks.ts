// The page asks each second. A stream would hold one of the browser's six connections for each open tab.
import { useEffect, useState } from 'preact/hooks';
import type { CallName, Input, Output } from '../../calls.ts';
import { type ApiError, callForText, type Result } from './api.ts';

const VISIBLE_POLL_MS = 1000;
const HIDDEN_POLL_MS = 15_000;

const waiting = new Set<() => void>();

export function refresh(): void {
  for (const wake of [...waiting]) wake();
}

const nextPoll = () =>
  new Promise<void>((resolve) => {
    const timer = setTimeout(wake, document.hidden ? HIDDEN_POLL_MS : VISIBLE_POLL_MS);
    function wake() {
      clearTimeout(timer);
      waiting.delete(wake);
      resolve();
    }
    waiting.add(wake);
  });

/** In trouble, the last value stays. */
export type Live<Value> = { value?: Value; trouble?: ApiError };

/** Keeps asking. Given a `version`, it asks again only when that changes, or after trouble. */
export function useLive<Name extends CallName>(name: Name, input: Input<Name>, version?: string) {
  const subject = JSON.stringify([name, input]);
  const [live, setLive] = useState<Live<Output<Name>> & { subject?: string }>({});
  useEffect(() => {
    let wanted = true;
    async function follow() {
      for (let shown: string | undefined; wanted; await nextPoll()) {
        const { value, trouble } = await callForText(name, input);
        if (!wanted) return;
        if (trouble) setLive((last) => ({ ...(last.subject === subject && last), subject, trouble }));
        else if (value !== shown) setLive({ subject, value: JSON.parse(value) });
        if (!trouble && version !== undefined) return;
        shown = value;
      }
    }
    void follow();
    return () => {
      wanted = false;
    };
  }, [subject, version]);
  const current: Live<Output<Name>> = live.subject === subject ? live : {};
  return current;
}

/** Something that the owner does. While one is under way, another is ignored. */
export function useAction() {
  const [busy, setBusy] = useState(false);
  const [trouble, setTrouble] = useState<ApiError>();
  async function run<Value>(start: () => Promise<Result<Value>>, then?: (value: Value) => void) {
    if (busy) return;
    setBusy(true);
    setTrouble(undefined);
    const result = await start();
    setBusy(false);
    if (result.trouble) setTrouble(result.trouble);
    else then?.(result.value);
    refresh();
  }
  return { busy, trouble, run };
}
