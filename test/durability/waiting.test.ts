import type { Reply, ScriptRequest } from '../../src/demo/scripted-model.ts';
import { expect, test } from '../harness/index.ts';

const itemIn = ({ brief }: ScriptRequest) => /^## Item (\w+):/m.exec(brief)?.[1];
const refusal = (status: number, code: string, headers = {}) => ({
  status,
  headers,
  body: { error: { code } },
});

/** Writes one file a turn, and then stops. Each turn uses 1,000 tokens, half of those going in from the cache. */
function works(request: ScriptRequest, files: number): Reply {
  const [item, { turn }] = [itemIn(request), request];
  if (!item) return { text: 'Ready.', usage: { inputTokens: 1, outputTokens: 0 } };
  const call =
    turn < files
      ? { name: 'write', arguments: { path: `${item}${turn}`, content: 'text\n' } }
      : { name: 'stop', arguments: { summary: 'Done' } };
  return { calls: [call], usage: { inputTokens: 800, cachedTokens: 400, outputTokens: 200 } };
}

test('a limit is one timer, a lapsed login waits for the owner, and a fallback is tried first', async ({
  project,
}) => {
  const limit = refusal(429, 'rate_limit_exceeded', { 'retry-after': '3600' });
  let refusals: Record<string, Reply> = { scripted: limit, spare: limit };
  const requests = await project.model(
    (request) => (request.turn > 0 && refusals[request.model]) || works(request, 1),
    { fallbackModels: ['spare'] },
  );
  const loop = await project.start({ A: {}, B: {} }, { settings: { parallel: 2 } });

  const { waiting } = await loop.untilWaiting();
  expect(waiting?.reason).toBe('limit');
  expect((Date.parse(waiting.until) - Date.now()) / 3_600_000).toBeCloseTo(1, 1);

  refusals = { scripted: refusal(401, 'invalid_api_key') };
  await loop.resume();
  expect((await loop.untilAtRest()).waiting).toMatchObject({ reason: 'owner', until: null });

  refusals = { scripted: limit };
  await loop.resume();
  expect((await loop.untilDelivered()).items).toMatchObject([
    { attempts: 0, passes: 1 },
    { attempts: 0, passes: 1 },
  ]);
  expect(requests.at(-1)?.model).toBe('spare');
  expect(requests.filter((request) => itemIn(request) && request.turn === 0)).toHaveLength(2);
});

test('parallel passes share each budget, keep their work, and go on once it is raised', async ({
  project,
}) => {
  // A turn costs 400 × $1,000 + 400 × $500 + 200 × $2,000 for a million: one dollar.
  const prices = { scripted: { input: 1000, cachedInput: 500, output: 2000 } };
  const requests = await project.model((request) => works(request, 5), { prices });
  const settings = { parallel: 2, budget: { usd: 3, tokens: 7000 } };
  const loop = await project.start({ A: {}, B: {} }, { settings });
  const turns = () => requests.filter(itemIn).length;

  const broke = await loop.untilWaiting();
  expect(broke.waiting).toMatchObject({ reason: 'budget', detail: expect.stringContaining('of $3') });
  // The other pass may have had a call in flight.
  expect(turns()).toBeOneOf([3, 4]);
  expect(broke.usage.usd).toBeCloseTo(turns());

  await loop.resume({ usd: 100 });
  expect((await loop.untilWaiting()).waiting?.detail).toContain('tokens are spent');
  expect(turns()).toBeOneOf([7, 8]);

  await loop.resume({ tokens: 100_000, time: 1 });
  expect((await loop.untilWaiting()).waiting?.detail).toBe('The budget of time is spent.');
  expect(turns()).toBeOneOf([7, 8]);

  await loop.resume({ time: 3_600_000 });
  const each = { attempts: 0, passes: 1, usd: expect.closeTo(6) };
  expect((await loop.untilDelivered()).items).toMatchObject([each, each]);
  expect(turns()).toBe(12);
  expect(loop.files()).toHaveLength(11);
});
