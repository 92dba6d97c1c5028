// An idle, half-finished loop: 30% of its items are done, a few are parked, and the rest depend on the parked ones.
import { git } from '../shared/harness.mjs';
import { evenBacklog } from '../speed/backlogs.mjs';
import { prepareLoop, repositoryOf } from '../speed/loops.mjs';

const AGENT = `case $HANDOFF_ROLE:$HANDOFF_ITEM in
  work:P*) echo '{"outcome": "ask", "question": "Go on?"}' > "$HANDOFF_REPORT";;
  work:*) wc -c > "$HANDOFF_ITEM.txt";;
  *) echo 'All is well.';;
esac`;

export async function prepareFixture(harness, { items: count, files }) {
  const [done, parked] = [Math.round(0.3 * count), Math.max(2, Math.round(0.02 * count))];
  const items = evenBacklog({ count }).items.map((item, index) => {
    if (index < done) return item;
    return index < done + parked
      ? { ...item, id: `P${index - done}` }
      : { ...item, after: [`P${index % parked}`] };
  });
  const root = await repositoryOf(harness, files);
  const loop = await prepareLoop(harness, { slots: 2, items }, { root, agent: AGENT });

  /** Waits until the loop is idle, so that its work does not slow a measurement. Returns an open question. */
  async function untilIdle() {
    await loop.watch();
    const status = await loop.status();
    if (status.items.filter(({ state }) => state === 'done').length < done)
      throw new Error(`The loop became idle too early. ${status.waiting?.detail}`);
    return status.questions.find(({ answer, item }) => answer === null && item);
  }
  async function rejectProposal() {
    const { id } = (await loop.status()).questions.findLast(({ topic }) => topic === 'steer');
    await loop.run(['answer', loop.name, id, '--reject']);
  }
  const moveBase = () => git(root, ['commit', '--quiet', '--allow-empty', '--message', 'Move on']);
  return { ...loop, landed: items[0].id, untilIdle, rejectProposal, moveBase };
}
