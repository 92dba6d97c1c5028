// The list of items, and one item: its details, its transcripts, its diff and its gate output.

import { useState } from 'preact/hooks';
import type { LoopStatus } from '../../../../client/loops.ts';
import type { ItemStatus } from '../../../../loop/status/status.ts';
import { shortId } from '../../../../text.ts';
import { clockTime, dotted } from '../../../../views/format.ts';
import { effortText, obstaclesTo } from '../../../../views/item.ts';
import { SHOWN_STATES, shownState, stateText } from '../../../../views/labels.ts';
import { gateResultText, gateRunCaveat, gateRunText } from '../../../../views/logs.ts';
import type { Output } from '../../../calls.ts';
import { useLive } from '../../client/api.ts';
import { linkTo } from '../../client/route.ts';
import { Card, Collapsible, Empty, Facts, Loaded, Paged, Tag } from '../../components/display.tsx';
import { Choices } from '../../components/forms.tsx';
import { Change } from './change.tsx';
import { Transcript } from './transcript.tsx';

type Props = { status: LoopStatus; item: ItemStatus };

/** An item's transcripts, diff and gate output need polling only while it is being worked on. */
const versionOf = (item: ItemStatus) => (item.state === 'working' ? undefined : JSON.stringify(item));

function Transcripts({ status, item }: Props) {
  const [picked, setPicked] = useState<number>();
  const running = status.passes.find((pass) => pass.item === item.id)?.folder;
  return (
    <Loaded live={useLive('passes', { loop: status.id, item: item.id }, versionOf(item))}>
      {(passes) => {
        const latest =
          passes.find(({ folder }) => folder === running) ?? passes.findLast(({ role }) => role === 'work');
        const shown = picked ?? (latest ?? passes.at(-1))?.pass;
        if (shown === undefined) return <Empty>No pass has worked on it.</Empty>;
        return (
          <>
            <Choices
              of={passes.map(({ pass, role }) => [`Pass ${pass}`, role])}
              picked={passes.findIndex(({ pass }) => pass === shown)}
              onPick={(index) => setPicked(passes[index]?.pass)}
            />
            <Transcript key={shown} status={status} pass={shown} />
          </>
        );
      }}
    </Loaded>
  );
}

const ItemDiff = ({ status, item }: Props) => (
  <Change status={status} item={item.id} isDone={item.state === 'done'} version={versionOf(item)} />
);

function gateOutput(run: Output<'gates'>[number]) {
  const { gate, at, green, landed, text } = run;
  const result = gateResultText(run);
  const output = (
    <Collapsible text={text.trim() || 'It printed nothing.'} lines={green ? 6 : 40} keep="end" />
  );
  const isExcused = green === false && landed;
  const tone = green ? 'done' : green === null || isExcused ? 'open' : 'failed';
  const caveat = gateRunCaveat(run);
  return (
    <section key={`${gate} ${at}`} class="file run" aria-label={`Run of ${gate}`}>
      <h3 class="row">
        {gate}
        {result && <Tag tone={tone}>{result}</Tag>}
        <span class="note">{gateRunText(run)}</span>
        <time class="faint">{clockTime(at)}</time>
      </h3>
      {caveat && <p class="note">{caveat}</p>}
      {isExcused ? (
        <details>
          <summary>Output</summary>
          {output}
        </details>
      ) : (
        output
      )}
    </section>
  );
}

const Gates = ({ status, item }: Props) => (
  <Loaded live={useLive('gates', { loop: status.id, item: item.id }, versionOf(item))}>
    {(runs) => (runs.length === 0 ? <Empty>There is no gate output.</Empty> : runs.map(gateOutput))}
  </Loaded>
);

const TABS = [
  { name: 'Transcript', View: Transcripts },
  { name: 'Diff', View: ItemDiff },
  { name: 'Gate output', View: Gates },
] as const;

export function ItemView({ status, item }: Props) {
  const [tab, setTab] = useState(0);
  const { View } = TABS[tab] ?? TABS[0];
  const { value: text } = useLive('details', { loop: status.id, item: item.id }, item.spec ?? '');
  const { id, kind, size, after, check, commit, failure } = item;
  const links = (ids: string[]) =>
    ids.length > 0 &&
    ids.map((other) => (
      <a key={other} class="id" href={linkTo(status.id, 'item', other)}>
        {other}
      </a>
    ));
  const later = status.items.filter((other) => other.after.includes(id)).map((other) => other.id);
  const questions = status.questions.filter((question) => question.item === id);
  const obstacles = obstaclesTo(status, item, Date.now()).map((obstacle) => (
    <p key={obstacle.item ?? obstacle.text}>
      {obstacle.item && links([obstacle.item])}
      {obstacle.text}
    </p>
  ));
  const stateRow = (
    <>
      <Tag tone={shownState(item)}>{stateText(item)}</Tag>{' '}
      <span class="faint">{dotted(kind, size, effortText(item))}</span>
    </>
  );
  return (
    <>
      <Facts
        rows={[
          ['State', stateRow],
          ['Waits for', obstacles.length > 0 && obstacles],
          [
            'Details',
            text?.details && (
              <div class="details">
                <Collapsible text={text.details} lines={8} />
              </div>
            ),
          ],
          ['Reads', text && text.reads.length > 0 && <code>{text.reads.join(', ')}</code>],
          ['Commit', commit && <code>{shortId(commit)}</code>],
          ['After', links(after)],
          ['Before', links(later)],
          ['Check', check && <code>{check}</code>],
          ['Same output', item.sameOutput && <code>{item.sameOutput}</code>],
          ['Benchmark', item.benchmark && <code>{item.benchmark}</code>],
          ['Gain', item.gain !== undefined && dotted(`${item.gain}× wanted`, item.speedup ?? false)],
          ['Warnings', item.tried?.warnings.join('\n')],
          ['Unproven', item.whyUnproven],
          ['Last failure', failure && <Collapsible text={failure.detail} />],
          ...questions.map(({ id, text, answer }): [string, string] => [
            id,
            `${text.split('\n')[0]}\n${answer === null ? 'Waiting for your answer.' : `You said: ${answer}`}`,
          ]),
        ]}
      />
      <Choices look="tabs" of={TABS.map(({ name }) => [name])} picked={tab} onPick={setTab} />
      <View status={status} item={item} />
    </>
  );
}

export function ItemList({ loop, items }: { loop: string; items: ItemStatus[] }) {
  const [words, setWords] = useState('');
  const [state, setState] = useState('');
  const wanted = words.toLowerCase().split(/\s+/);
  const found = items.filter((item) => {
    const text = `${item.id} ${item.title}`.toLowerCase();
    return (state === '' || shownState(item) === state) && wanted.every((word) => text.includes(word));
  });
  const filters = (
    <>
      <input
        type="search"
        aria-label="Find an item"
        placeholder="Find"
        value={words}
        onInput={(event) => setWords(event.currentTarget.value)}
      />
      <select aria-label="State" onChange={(event) => setState(event.currentTarget.value)}>
        <option value="">any state</option>
        {SHOWN_STATES.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </>
  );
  return (
    <Card title="Items" aside={filters}>
      {found.length === 0 && <Empty>No item matches.</Empty>}
      <Paged of={found} step={50} list="rows items">
        {(item) => (
          <li key={item.id}>
            <a href={linkTo(loop, 'item', item.id)}>
              <span class="id clip">{item.id}</span>
              <Tag tone={shownState(item)}>{stateText(item)}</Tag>
              <span class="clip">{item.title}</span>
              <span class="note figure">{effortText(item)}</span>
              <code class="note figure">{item.commit && shortId(item.commit)}</code>
            </a>
          </li>
        )}
      </Paged>
    </Card>
  );
}
