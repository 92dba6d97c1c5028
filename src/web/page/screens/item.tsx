// The list of items, and one item: its transcripts, its diff and its gate output.
import { useState } from 'preact/hooks';
import type { ItemStatus, Status } from '../../../loop/status/status.ts';
import { amount, clockTime, dollars, dotted, duration, passCount, shortId } from '../../../views/format.ts';
import { STATES_BY_PRIORITY, stateText } from '../../../views/labels.ts';
import type { Output } from '../../calls.ts';
import { useLive } from '../client/api.ts';
import { linkTo } from '../client/route.ts';
import { Diff } from '../components/diff.tsx';
import { Card, Collapsible, Empty, Facts, Loaded, Paged, Tag } from '../components/display.tsx';
import { Choices } from '../components/forms.tsx';

/** While it runs, a pass is read again each second. */
export function Transcript({ status, pass }: { status: Status; pass: number }) {
  const { id: loop, passes, passLog } = status;
  const running = passes.find(({ folder }) => Number.parseInt(folder, 10) === pass);
  const record = passLog.findLast((other) => other.pass === pass);
  const live = useLive('transcript', { loop, pass }, running ? undefined : 'ended');
  const { role, item } = running ?? record ?? {};
  const measures = record && [
    record.outcome,
    duration(record.ms),
    record.contextTokens > 0 && `${amount(record.contextTokens)} context`,
    !!record.usd && dollars(record.usd),
  ];
  const who = role ? `${role}${item ? ` on ${item}` : ''}` : null;
  return (
    <>
      <p class="faint">{dotted(who, ...(running ? ['under way'] : (measures ?? [])))}</p>
      {live.value?.length === 0 && <Empty>There are no messages yet.</Empty>}
      <Loaded live={live}>
        {(lines) => (
          <Paged of={lines} step={300} list="transcript">
            {({ at, who, text }, index) => (
              <li key={index} data-who={who}>
                <span class="note">
                  <b>{who}</b> <time>{clockTime(at)}</time>
                </span>
                <Collapsible text={text} lines={who === 'engine' ? 2 : 14} />
              </li>
            )}
          </Paged>
        )}
      </Loaded>
    </>
  );
}

type Props = { status: Status; item: ItemStatus };

/** An item's transcripts, diff and gate output need polling only while it is being worked on. */
const versionOf = (item: ItemStatus) => (item.state === 'working' ? undefined : JSON.stringify(item));

function Transcripts({ status, item }: Props) {
  const [picked, setPicked] = useState<number>();
  return (
    <Loaded live={useLive('passes', { loop: status.id, item: item.id }, versionOf(item))}>
      {(passes) => {
        const shown = picked ?? (passes.findLast(({ role }) => role === 'work') ?? passes.at(-1))?.pass;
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
  <Loaded live={useLive('diff', { loop: status.id, item: item.id }, versionOf(item))}>
    {(patch) => (patch === '' ? <Empty>It has changed nothing so far.</Empty> : <Diff patch={patch} />)}
  </Loaded>
);

const gateOutput = ({ gate, at, text }: Output<'gates'>[number]) => (
  <section key={`${gate} ${at}`} class="file">
    <h3 class="spread">
      {gate} <time class="faint">{clockTime(at)}</time>
    </h3>
    <Collapsible text={text.trim() || 'It printed nothing.'} lines={40} keep="end" />
  </section>
);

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
  const { id, state, kind, size, after, check, commit, failure } = item;
  const links = (ids: string[]) =>
    ids.length > 0 &&
    ids.map((other) => (
      <a key={other} class="id" href={linkTo(status.id, 'item', other)}>
        {other}
      </a>
    ));
  const later = status.items.filter((other) => other.after.includes(id)).map((other) => other.id);
  const questions = status.questions.filter((question) => question.item === id);
  const stateRow = (
    <>
      <Tag tone={state}>{stateText(item)}</Tag>{' '}
      <span class="faint">{dotted(kind, size, effortText(item))}</span>
    </>
  );
  return (
    <>
      <Facts
        rows={[
          ['State', stateRow],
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

const effortText = ({ passes, attempts, usd }: ItemStatus): string =>
  dotted(passes > 0 && passCount(passes), attempts > 0 && `${attempts} failed`, !!usd && dollars(usd));

export function ItemList({ loop, items }: { loop: string; items: ItemStatus[] }) {
  const [words, setWords] = useState('');
  const [state, setState] = useState('');
  const found = items.filter(
    (item) =>
      (state === '' || item.state === state) &&
      `${item.id} ${item.title}`.toLowerCase().includes(words.trim().toLowerCase()),
  );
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
        {STATES_BY_PRIORITY.map((name) => (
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
              <Tag tone={item.state}>{stateText(item)}</Tag>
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
