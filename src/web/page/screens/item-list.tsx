import { useState } from 'preact/hooks';
import type { ItemStatus } from '../../../loop/status/status.ts';
import { dollars, dotted, passCount, shortId } from '../../../views/format.ts';
import { STATES_BY_PRIORITY, stateText } from '../../../views/labels.ts';
import { linkTo } from '../client/route.ts';
import { Card, Empty, Paged, Tag } from '../components/display.tsx';

export const effortText = ({ passes, attempts, usd }: ItemStatus): string =>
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
