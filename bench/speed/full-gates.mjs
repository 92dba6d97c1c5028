// The backlog as `change` items, each with a test that fails without it, under a 1 s gate and a 20 s full gate.
import { lowerBound, scriptFor } from './backlogs.mjs';
import { assertDelivered, makeRepository, prepareLoop } from './loops.mjs';
import { figure, inUnits, median, millisecondsOf, repeat } from './measures.mjs';
import { mainBacklog } from './throughput.mjs';

const FULL_SECONDS = 20;

/** The tests are shell scripts that report in TAP, so that the gate's time is its sleep. */
const PROJECT = {
  'run.sh': `echo 'TAP version 13'; n=0; red=0
for file in test/*.sh; do
  n=$((n+1))
  if sh "$file"; then echo "ok $n - $file"; else echo "not ok $n - $file"; red=1; fi
done
echo "1..$n"; exit $red
`,
  'src/start.sh': 'start() { echo start; }\n',
  'test/start.sh': '. ./src/start.sh\n[ "$(start)" = start ] || exit 1\n',
};

const agentFor = (backlog) => `item=$HANDOFF_ITEM; ${scriptFor(backlog, '$item.md')}
echo "say() { echo $item; }" > "src/$item.sh"
printf '. ./src/%s.sh\\n[ "$(say)" = %s ] || exit 1\\n' "$item" "$item" > "test/$item.sh"`;

async function timeOnce(harness, backlog) {
  const loop = await prepareLoop(harness, backlog, {
    root: await makeRepository(harness, PROJECT),
    agent: agentFor(backlog),
    kind: 'change',
    gate: 'sleep 1; sh run.sh',
    fullGates: { full: `sleep ${FULL_SECONDS}; sh run.sh` },
  });
  const ms = await millisecondsOf(loop.start);
  await assertDelivered(loop, backlog, 'md');
  const { items, tip, fullGates } = await loop.status();
  if (items.some(({ unproven, attempts }) => unproven || attempts > 0))
    throw new Error('An item was unproven, or failed an attempt.');
  if (fullGates.last.commit !== tip || fullGates.last.red)
    throw new Error('The tip has not passed the full gate.');
  return ms / 1000;
}

export async function* full(harness, options) {
  const backlog = await mainBacklog(options);
  const bound = lowerBound(backlog) + FULL_SECONDS;
  const times = await repeat(options.runs, () => timeOnce(harness, backlog));
  const note = `${inUnits(median(times), 's')} against ${inUnits(bound, 's')}`;
  const ratios = times.map((seconds) => seconds / bound);
  yield figure('The backlog as proven changes, over its lower bound and one full run', ratios, '×', {
    most: 1.25,
    note,
  });
}
