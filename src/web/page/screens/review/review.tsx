// The review: its risks first, then the goal, and then each item. It stays at the commit at which it was opened.

import type { ComponentChildren } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Status } from '../../../../loop/status/status.ts';
import { shortId } from '../../../../text.ts';
import { dotted } from '../../../../views/format.ts';
import { FAILURE_LABELS, fullGatesText } from '../../../../views/labels.ts';
import * as words from '../../../../views/review/words.ts';
import type { Output } from '../../../calls.ts';
import { useLive } from '../../client/api.ts';
import { useUnsent } from '../../client/comments.ts';
import { linkTo } from '../../client/route.ts';
import type { ScrollTarget } from '../../components/diff.tsx';
import { Collapsible, Empty, Entry, Facts, Loaded, Notice, Paged, Toned } from '../../components/display.tsx';
import { Markdown } from '../../components/markdown.tsx';
import { Change } from '../item/change.tsx';
import { Accept } from './accept.tsx';

type Review = Output<'review'>;
type Item = Review['items'][number];

/** An item of the review to scroll to, and perhaps a place in its diff. */
type Jump = ScrollTarget & { item: string };
type Jumping = { review: Review; onJump: (jump: Jump) => void };

const ITEMS_AT_ONCE = 100;
const SIGNS: Record<string, string> = { '+': 'added', '-': 'removed' };

const Part = (props: { title: string; note?: string; tone?: string; children: ComponentChildren }) => (
  <section class="part" aria-label={props.title} data-tone={props.tone}>
    <h3 class="row">
      {props.title}
      <span class="note">{props.note}</span>
    </h3>
    {props.children}
  </section>
);

/** Plain text, where its item is not among those on screen. */
function JumpTo({ review, onJump, to, text }: Jumping & { to: Jump; text: string }) {
  if (!review.items.some(({ id }) => id === to.item)) return <span>{text}</span>;
  return (
    <button type="button" class="link" onClick={() => onJump({ ...to })}>
      {text}
    </button>
  );
}

function Risks({
  group: { title, isMinor, entries },
  ...jumping
}: Jumping & { group: Review['risks'][number] }) {
  return (
    <Part title={title} tone={isMinor ? undefined : 'waiting'}>
      <Paged of={entries} step={10} list="entries">
        {({ subject: item, text, lines, ...place }, index) => (
          <li key={index}>
            <span class="id">
              <JumpTo {...jumping} to={{ item }} text={item} />
            </span>
            <div>
              <p>
                {place.path && (
                  <code>
                    <JumpTo {...jumping} to={{ item, ...place }} text={words.riskPlace(place)} />{' '}
                  </code>
                )}
                {text}
              </p>
              {lines && !isMinor && (
                <Paged of={lines.split('\n')} step={8} list="excerpt prose">
                  {(row, at) => (
                    <li key={at} class={SIGNS[row.charAt(0)]}>
                      {row}
                    </li>
                  )}
                </Paged>
              )}
            </div>
          </li>
        )}
      </Paged>
    </Part>
  );
}

function Goal(jumping: Jumping) {
  const { review } = jumping;
  const links = (ids: string[]) => (
    <Paged of={ids} step={12}>
      {(item) => (
        <span key={item} class="id">
          <JumpTo {...jumping} to={{ item }} text={words.withState(item, review)} />
        </span>
      )}
    </Paged>
  );
  const others = words.outsideGoal(review);
  return (
    <Part title="The goal" note={words.clausesSource(review.clauses)}>
      <ol class="clauses">
        {review.clauses.map((clause, index) => (
          <li key={index}>
            <p>{clause.text}</p>
            <div class="row note">
              {links(clause.items)}
              {words.clauseGap(clause) && <Toned tone="waiting">{words.clauseGap(clause)}</Toned>}
              {clause.tests.length > 0 && words.TESTS}
              <Paged of={clause.tests} step={4}>
                {(test, at) => <JumpTo key={at} {...jumping} to={test} text={words.testName(test)} />}
              </Paged>
            </div>
          </li>
        ))}
        {others.length > 0 && (
          <li class="row note">
            {words.OUTSIDE_GOAL}: {links(others)}
          </li>
        )}
      </ol>
    </Part>
  );
}

const Folded = ({ title, text }: { title: string; text: string }) => (
  <details>
    <summary>{title}</summary>
    <div class="well">
      <Collapsible text={text} lines={30} />
    </div>
  </details>
);

type LandedProps = { status: Status; review: Review; item: Item; hasDraft: boolean; jump: Jump | undefined };

function Landed({ status, review, item, hasDraft, jump }: LandedProps) {
  const { id, title, commit, proof, unproven, files, runs, followUps } = item;
  const [isOpen, setOpen] = useState(hasDraft);
  const body = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (jump?.path) setOpen(true);
    else if (jump) body.current?.closest('li')?.scrollIntoView({ block: 'start' });
  }, [jump]);
  const said = (text: string | null) => text && <Collapsible text={text} lines={4} />;
  const failures = words
    .failuresOf(item)
    .map(([name, { cause, detail }]) => (
      <Folded key={name} title={`${name}: ${FAILURE_LABELS[cause]}`} text={detail} />
    ));
  const outputs = runs.map((run) => (
    <Folded
      key={run.name}
      title={`${run.name}: ${words.runResult(run)}`}
      text={`$ ${run.command}\n${run.output}`}
    />
  ));
  const gates = words.gatesBesideRuns(item);
  const link = <a href={linkTo(status.id, 'item', id)}>{id}</a>;
  const aside = dotted(files.length > 0 && words.sizeText(files), commit ? shortId(commit) : 'study');
  return (
    <Entry id={link} title={<strong>{title}</strong>} aside={aside}>
      <div ref={body} class="stack landed">
        <Facts
          rows={[
            ...item.comments.map((comment): [string, ComponentChildren] => [
              'Asked',
              said(`${words.commentTitle(comment)}: ${comment.words}`),
            ]),
            // A study's summary is its report, and all that it delivers.
            [
              'Agent says',
              item.summary && (item.kind === 'study' ? <Markdown text={item.summary} /> : said(item.summary)),
            ],
            [
              'Proof',
              <Toned key="proof" tone={unproven ? 'waiting' : 'done'}>
                {unproven ? `Unproven; ${proof}` : proof}
              </Toned>,
            ],
            ['Gates', (gates || runs.length > 0) && [...outputs, gates]],
            ['Reviewer', said(item.reasons)],
            ['Failed', failures.length > 0 && failures],
            [
              'Sent back as',
              followUps.map((other) => words.withState(other, { ...review, status })).join(', '),
            ],
          ]}
        />
        <button type="button" class="link" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen ? 'Hide' : commit ? 'Read and comment on' : 'Comment on'}{' '}
          {commit ? `the diff of ${id}` : id}
        </button>
        {isOpen && (
          <Change
            status={status}
            item={id}
            isDone
            version={commit ?? ''}
            target={jump?.path ? jump : undefined}
          />
        )}
      </div>
    </Entry>
  );
}

function Findings({ review, status }: { review: Review; status: Status }) {
  const { items, risks, decisions, noticed } = review;
  const [jump, onJump] = useState<Jump>();
  const unsent = useUnsent(status.id);
  const step = Math.max(ITEMS_AT_ONCE, items.findIndex(({ id }) => id === jump?.item) + 1);
  return (
    <>
      <Facts rows={words.summaryOf(review)} />
      {risks.every(({ isMinor }) => isMinor) && <Notice tone="done">{words.NO_RISK}</Notice>}
      {risks.map((group) => (
        <Risks key={group.title} {...{ group, review, onJump }} />
      ))}
      <Goal {...{ review, onJump }} />
      <Part title="What landed">
        <Paged key={step} of={items} step={step} list="entries">
          {(item) => (
            <Landed
              key={item.id}
              {...{ status, review, item }}
              hasDraft={unsent.includes(item.id)}
              jump={jump?.item === item.id ? jump : undefined}
            />
          )}
        </Paged>
      </Part>
      {decisions.length > 0 && (
        <Part title="Decisions">
          <Paged of={decisions} step={20} list="entries">
            {({ id, item, question, answer, byDefault }) => (
              <Entry key={id} id={id} title={question} aside={item}>
                <p class="faint prose">
                  {words.decidedBy(byDefault)}: {answer}
                </p>
              </Entry>
            )}
          </Paged>
        </Part>
      )}
      {noticed.length > 0 && (
        <Part title="Noticed, and left for you">
          <Paged of={noticed} step={20} list="entries">
            {({ item, text }, index) => (
              <Entry key={index} id={item} title={text} aside={null}>
                {null}
              </Entry>
            )}
          </Paged>
        </Part>
      )}
      {review.facts.length > 0 && (
        <Part title={words.FACTS}>
          <Paged of={review.facts} step={10} list="clauses">
            {(fact) => <li key={fact}>{fact}</li>}
          </Paged>
        </Part>
      )}
    </>
  );
}

/** The commit is kept in the browser's history, so that a reload or a visit to an item does not move it either. */
function PinnedReview({ status }: { status: Status }) {
  const [tip, setTip] = useState<string>(() => history.state?.tip ?? status.tip);
  useEffect(() => history.replaceState({ ...history.state, tip }, ''), [tip]);
  const version = dotted(status.tip, status.phase, `${status.items.length}`, fullGatesText(status));
  return (
    <Loaded live={useLive('review', { loop: status.id, tip }, version)}>
      {(review) => (
        <div class="stack review">
          <Findings {...{ review, status }} />
          <Accept {...{ status, review, tip }} onShowLatest={() => setTip(status.tip)} />
        </div>
      )}
    </Loaded>
  );
}

export function ReviewView({ status }: { status: Status }) {
  const hasLanded = status.tip !== status.base.commit || status.items.some(({ state }) => state === 'done');
  return hasLanded ? <PinnedReview status={status} /> : <Empty>Nothing has landed yet.</Empty>;
}
