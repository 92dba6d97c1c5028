// The page polls every second. A stream would hold one of the browser's six connections for each open tab.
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

/** After an error, `value` is the last good one. */
export type Live<Value> = { value?: Value; error?: ApiError };

/** Polls a call. Given a `version`, it calls again only when that changes, or after an error. */
export function useLive<Name extends CallName>(name: Name, input: Input<Name>, version?: string) {
  const subject = JSON.stringify([name, input]);
  const [live, setLive] = useState<Live<Output<Name>> & { subject?: string }>({});
  useEffect(() => {
    let wanted = true;
    async function follow() {
      for (let shown: string | undefined; wanted; await nextPoll()) {
        const { value, error } = await callForText(name, input);
        if (!wanted) return;
        if (error) setLive((last) => ({ ...(last.subject === subject && last), subject, error }));
        else if (value !== shown) setLive({ subject, value: JSON.parse(value) });
        if (!error && version !== undefined) return;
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

/** Runs the owner's actions one at a time. While one is running, another is ignored. */
export function useAction() {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<ApiError>();
  async function run<Value>(start: () => Promise<Result<Value>>, then?: (value: Value) => void) {
    if (busy) return;
    setBusy(true);
    setError(undefined);
    const result = await start();
    setBusy(false);
    if (result.error) setError(result.error);
    else then?.(result.value);
    refresh();
  }
  return { busy, error, run };
}
