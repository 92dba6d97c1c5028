import { z } from 'zod';
import type { Status } from '../../loop/status/status.ts';
import { bullets } from '../../text.ts';
import { type Background, readOnlyRole } from '../brief/brief.ts';
import type { ToolResponse } from '../pass/agent.ts';
import { reportTool } from '../pass/report-tool.ts';
import { type ListedItem, planSection } from './proposed-item.ts';

type OwnerQuestion = {
  words: string;
  items: ListedItem[];
  status: Status;
  /** The end of the last pass of each item that the question names. */
  transcripts: { item: string; text: string }[];
};

const answer = reportTool(
  'answer',
  'Hand in the answer. This ends the pass.',
  z.object({ text: z.string().trim().min(1) }),
  ({ text }) => ({ report: text }),
);

/** A program that only prints its answer has answered too. */
async function receiveFile(json: unknown, said: string): Promise<ToolResponse<string>> {
  if (json !== undefined) return answer.receive(json);
  return said.trim() ? { report: said } : { reply: 'The agent printed nothing.' };
}

function transcriptSection({ item, text }: OwnerQuestion['transcripts'][number]) {
  return { title: `Last pass on ${item}`, body: text, weight: 5, fence: true };
}

export function askRole(background: Background, { words, items, status, transcripts }: OwnerQuestion) {
  const { phase, waiting, questions, passLog } = status;
  const failures = status.items.flatMap(({ id, attempts, failure }) =>
    failure ? [`${id}, after ${attempts} failed attempts (${failure.cause}): ${failure.detail}`] : [],
  );
  const open = questions.flatMap(({ id, item, text, answer }) =>
    answer === null ? [`${id}${item ? `, which holds up ${item}` : ''}: ${text}`] : [],
  );
  const passes = passLog.slice(-30).map(({ role, item, outcome }) => `${role} ${item ?? ''}: ${outcome}`);
  const spec = readOnlyRole('ask', [answer], background, [
    planSection('The plan', items),
    { title: 'Where the loop stands', body: [phase, waiting?.detail].filter(Boolean).join(': '), weight: 2 },
    { title: 'Open questions', body: bullets(open), weight: 6, fence: true },
    { title: 'Last failures', body: bullets(failures), weight: 4, fence: true },
    { title: 'The latest passes, oldest first', body: bullets(passes), weight: 2 },
    ...transcripts.map(transcriptSection),
    { title: 'The owner asks', body: words },
  ]);
  return { ...spec, receiveFile };
}
