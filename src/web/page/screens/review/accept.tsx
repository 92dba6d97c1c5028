// The button that merges. It names the commit that is on screen, so nothing that landed later is taken.

import { useState } from 'preact/hooks';
import type { Status } from '../../../../loop/status/status.ts';
import { counted, listed, shortId } from '../../../../text.ts';
import { acceptanceText } from '../../../../views/review/acceptance.ts';
import type { Input, Output } from '../../../calls.ts';
import { call } from '../../client/api.ts';
import { useUnsent } from '../../client/comments.ts';
import { closeDrawer } from '../../client/route.ts';
import { Notice } from '../../components/display.tsx';
import { Button, useAction } from '../../components/forms.tsx';

type Removed = Input<'accept'>['removed'];

function outcomeText(outcome: Output<'accept'>): string {
  if (outcome.is === 'unclear') return outcome.question;
  return `${acceptanceText(outcome)}${outcome.is === 'needsSync' ? `\n${outcome.detail}` : ''}`;
}

function newsOf({ later }: Output<'review'>): string {
  if (later.length === 0) return 'The branch was rewritten after you opened this.';
  const ids = listed(
    later.map(({ id }) => id),
    5,
  );
  return `${counted(later.length, 'more item')} landed after you opened this (${ids}), and will not be accepted until you have it on screen.`;
}

/** `status` is the latest, and may be ahead of `tip`, which is the commit under review. */
type Props = { status: Status; review: Output<'review'>; tip: string; onShowLatest: () => void };

export function Accept({ status, review, tip, onShowLatest }: Props) {
  const { id: loop, phase, base } = status;
  const { busy, errorNotice, run } = useAction();
  const [outcome, setOutcome] = useState<Output<'accept'>>();
  const [answer, setAnswer] = useState<Removed>();
  const unsent = useUnsent(loop);
  const isBehind = status.tip !== tip;
  const partial = phase !== 'delivered' || isBehind;
  const sync = () => run(() => call('sync', { loop, removed: answer }), closeDrawer);
  function accept(removed?: Removed) {
    setAnswer(removed);
    return run(() => call('accept', { loop, tip, partial, removed }), setOutcome);
  }
  function showLatest() {
    setOutcome(undefined);
    onShowLatest();
  }
  const taken = outcome?.is === 'merged' || outcome?.is === 'contained';
  const label = `Accept ${partial ? `up to ${shortId(tip)} ` : ''}into ${base.branch ?? 'its base'}`;
  const hasNews = review.later.length > 0 || review.status.tip !== tip;
  const isOpen = phase !== 'accepted';
  return (
    <footer class="stack">
      {isOpen && hasNews && (
        <Notice tone="working" role="status">
          {newsOf(review)}
        </Notice>
      )}
      {outcome && (
        <Notice tone={taken ? 'done' : 'waiting'} role="status">
          {outcomeText(outcome)}
        </Notice>
      )}
      {errorNotice}
      {isOpen ? (
        <div class="row controls">
          {unsent.length > 0 && (
            <span class="note">Your comments on {listed(unsent, 5)} have not been sent.</span>
          )}
          {hasNews && <Button label="Show the latest" disabled={busy} onPress={showLatest} />}
          {outcome?.is === 'needsSync' && (
            <Button label={`Bring ${outcome.branch} into the loop`} disabled={busy} onPress={sync} />
          )}
          {outcome?.is === 'unclear' ? (
            <>
              <Button label="Keep them, and accept" disabled={busy} onPress={() => accept('keep')} />
              <Button label="Drop them, and accept" disabled={busy} onPress={() => accept('drop')} />
            </>
          ) : (
            <Button
              label={busy ? 'Working…' : label}
              primary={unsent.length === 0}
              disabled={busy}
              onPress={() => accept()}
            />
          )}
        </div>
      ) : (
        !outcome && <p class="faint">This work has been accepted.</p>
      )}
    </footer>
  );
}
