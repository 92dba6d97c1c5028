// The review: what was proven, what was not, and the button that merges.

import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { Status } from '../../../loop/status/status.ts';
import { counted } from '../../../text.ts';
import { shortId } from '../../../views/format.ts';
import { fullGatesText } from '../../../views/labels.ts';
import { acceptanceText, caveatsOf, gatesHad } from '../../../views/review.ts';
import type { Input, Output } from '../../calls.ts';
import { call, useLive } from '../client/api.ts';
import { closeDrawer, linkTo } from '../client/route.ts';
import { Collapsible, Entry, Facts, Loaded, Notice, Paged, Toned } from '../components/display.tsx';
import { Button, useAction } from '../components/forms.tsx';

type Review = Output<'review'>;
type Removed = Input<'accept'>['removed'];

function outcomeText(outcome: Output<'accept'>): string {
  if (outcome.is === 'unclear') return outcome.question;
  if (outcome.is === 'declined')
    return 'More has landed since you opened this, so nothing was changed. Read it, and accept again.';
  return `${acceptanceText(outcome)}${outcome.is === 'needsSync' ? `\n${outcome.detail}` : ''}`;
}

function Accept({ status: { id: loop, phase, base }, tip }: { status: Status; tip: string }) {
  const { busy, errorNotice, run } = useAction();
  const [outcome, setOutcome] = useState<Output<'accept'>>();
  const [answer, setAnswer] = useState<Removed>();
  const partial = phase !== 'delivered';
  const sync = () => run(() => call('sync', { loop, removed: answer }), closeDrawer);
  function accept(removed?: Removed) {
    setAnswer(removed);
    return run(() => call('accept', { loop, tip, partial, removed }), setOutcome);
  }
  const taken = outcome?.is === 'merged' || outcome?.is === 'contained';
  const label = `Accept ${partial ? 'what has landed ' : ''}into ${base.branch ?? 'its base'}`;
  return (
    <footer class="stack">
      {outcome && (
        <Notice tone={taken ? 'done' : 'waiting'} role="status">
          {outcomeText(outcome)}
        </Notice>
      )}
      {errorNotice}
      {phase !== 'accepted' && (
        <div class="row controls">
          {outcome?.is === 'needsSync' && (
            <Button label={`Bring ${outcome.branch} into the loop`} disabled={busy} onPress={sync} />
          )}
          {outcome?.is === 'unclear' ? (
            <>
              <Button label="Keep them, and accept" disabled={busy} onPress={() => accept('keep')} />
              <Button label="Drop them, and accept" disabled={busy} onPress={() => accept('drop')} />
            </>
          ) : (
            <Button label={busy ? 'Working…' : label} primary disabled={busy} onPress={() => accept()} />
          )}
        </div>
      )}
    </footer>
  );
}

function Landed({ loop, item }: { loop: string; item: Review['items'][number] }) {
  const { id, title, commit, proof, unproven, summary } = item;
  const link = <a href={linkTo(loop, 'item', id)}>{id}</a>;
  return (
    <Entry id={link} title={title} aside={commit && <code>{shortId(commit)}</code>}>
      {unproven ? <Toned tone="waiting">Unproven; {proof}</Toned> : <Toned tone="done">{proof}</Toned>}
      {item.fullGates && <p class="faint">{gatesHad(item)}</p>}
      {summary && <p class="faint prose">The agent says: {summary}</p>}
    </Entry>
  );
}

/** `latest` may be ahead of the status that was reviewed. */
function Findings({ review, latest }: { review: Review; latest: Status }) {
  const { status, items, noticed } = review;
  const { freshCheckoutGreen: green } = status;
  const caveats = caveatsOf(review).map(([title, rows]): [string, ComponentChildren] => [
    title,
    rows.length > 0 && <Collapsible text={rows.map((row) => row.join('  ')).join('\n')} />,
  ]);
  return (
    <>
      <Facts
        rows={[
          ['Landed', `${counted(items.length, 'item')}, up to ${shortId(status.tip)}`],
          ['Gates', green !== null && `${green ? 'Green' : 'Red'} on a fresh checkout`],
          ['Full gates', fullGatesText(status)],
          ...caveats,
          ['Still missing', status.gaps.join('\n')],
          ['Noticed', noticed.map(({ item, text }) => `${item}: ${text}`).join('\n')],
        ]}
      />
      <Paged of={items} step={100} list="entries">
        {(item) => <Landed key={item.id} loop={status.id} item={item} />}
      </Paged>
      <Accept status={latest} tip={status.tip} />
    </>
  );
}

export const ReviewView = ({ status }: { status: Status }) => (
  <Loaded
    live={useLive('review', { loop: status.id }, `${status.tip} ${status.phase} ${fullGatesText(status)}`)}
  >
    {(review) => <Findings review={review} latest={status} />}
  </Loaded>
);
