// Taking delivery: what the engine established, what it could not, and the button that merges.
import { useState } from 'preact/hooks';
import type { Status } from '../../loop/status.ts';
import { counted, shortId } from '../../views/figures.ts';
import type { Output } from '../calls.ts';
import { call } from './api.ts';
import { useAction, useLive } from './live.ts';
import { Facts, Loaded, Problem, Some } from './parts.tsx';
import { linkTo } from './route.ts';

type Review = Output<'review'>;

function outcomeText(outcome: Output<'accept'>): string {
  switch (outcome.is) {
    case 'merged':
      return `${outcome.branch} is now at ${shortId(outcome.commit)}.${outcome.gated ? ' It had moved, and the merged result passed the gates.' : ''}`;
    case 'contained':
      return `${outcome.branch} had all of it already.`;
    case 'needsSync':
      return `${outcome.branch} has moved, and ${outcome.cause === 'gate' ? 'the merged result fails a gate' : 'conflicts with the loop'}. Nothing was changed.\n${outcome.detail}`;
    case 'declined':
      return 'More has landed since you opened this, so nothing was changed. Read it, and accept again.';
    case 'pullRequest':
      return outcome.url;
  }
}

function Accept({ status: { id: loop, phase, base }, tip }: { status: Status; tip: string }) {
  const { busy, trouble, run } = useAction();
  const [outcome, setOutcome] = useState<Output<'accept'>>();
  const partial = phase !== 'delivered';
  const sync = () =>
    run(
      () => call('sync', { loop }),
      () => location.assign(linkTo(loop)),
    );
  const accept = () => run(() => call('accept', { loop, tip, partial }), setOutcome);
  const taken = outcome?.is === 'merged' || outcome?.is === 'contained';
  return (
    <footer class="stack">
      {outcome && (
        <p class="notice" data-tone={taken ? 'done' : 'waiting'} role="status">
          {outcomeText(outcome)}
        </p>
      )}
      <Problem trouble={trouble} />
      {phase !== 'accepted' && (
        <div class="controls">
          {outcome?.is === 'needsSync' && (
            <button type="button" aria-disabled={busy} onClick={sync}>
              Bring {outcome.branch} into the loop
            </button>
          )}
          <button type="button" class="primary" aria-disabled={busy} onClick={accept}>
            {busy
              ? 'Working…'
              : `Accept ${partial ? 'what has landed ' : ''}into ${base.branch ?? 'its base'}`}
          </button>
        </div>
      )}
    </footer>
  );
}

function Landed({ loop, item }: { loop: string; item: Review['items'][number] }) {
  const { id, title, commit, proof, unproven, summary, changedTests, signoffsUsed, flakes } = item;
  const warnings = [
    unproven && `Unproven: ${unproven}`,
    changedTests.length > 0 && `Changed tests: ${changedTests.join(', ')}`,
    signoffsUsed.length > 0 &&
      `Sign-offs used: ${signoffsUsed.map(({ rule, path }) => `${rule} in ${path}`).join(', ')}`,
    flakes.length > 0 && `Flaky: ${flakes.join(', ')}`,
  ].filter(Boolean);
  return (
    <li>
      <a class="id" href={linkTo(loop, 'item', id)}>
        {id}
      </a>
      <div>
        <p class="titled">
          {title}
          <code class="faint">{commit && shortId(commit)}</code>
        </p>
        {!unproven && (
          <p class="toned" data-tone="done">
            {proof}
          </p>
        )}
        {warnings.length > 0 && (
          <p class="toned prose" data-tone="waiting">
            {warnings.join('\n')}
          </p>
        )}
        {summary && <p class="faint prose">The agent says: {summary}</p>}
      </div>
    </li>
  );
}

function Findings({ review: { status, items, notDone, noticed, unchecked } }: { review: Review }) {
  const having = (holds: (item: Review['items'][number]) => unknown) =>
    items
      .filter(holds)
      .map(({ id }) => id)
      .join(', ');
  const { freshCheckoutGreen: green } = status;
  const blind = unchecked.map(({ gate, tests }) =>
    tests ? `${gate}: already red on the base: ${tests.join(', ')}` : `${gate}: the gate is off`,
  );
  return (
    <>
      <Facts
        rows={[
          ['Landed', `${counted(items.length, 'item')}, up to ${shortId(status.tip)}`],
          ['Gates', green !== null && `${green ? 'Green' : 'Red'} on a fresh checkout`],
          ['Unproven', having(({ unproven }) => unproven)],
          ['Changed tests', having(({ changedTests }) => changedTests.length)],
          ['Used sign-offs', having(({ signoffsUsed }) => signoffsUsed.length)],
          ['Not done', notDone.map(({ id, state }) => `${id} (${state})`).join(', ')],
          ['Still missing', status.gaps.join('\n')],
          ['Not checked', blind.join('\n')],
          ['Noticed', noticed.map(({ item, text }) => `${item}: ${text}`).join('\n')],
        ]}
      />
      <Some of={items} step={100}>
        {(shown) => (
          <ol class="entries">
            {shown.map((item) => (
              <Landed key={item.id} loop={status.id} item={item} />
            ))}
          </ol>
        )}
      </Some>
    </>
  );
}

export function ReviewView({ status }: { status: Status }) {
  return (
    <Loaded live={useLive('review', { loop: status.id }, `${status.tip} ${status.phase}`)}>
      {(review) => (
        <>
          <Findings review={review} />
          <Accept status={status} tip={review.status.tip} />
        </>
      )}
    </Loaded>
  );
}
