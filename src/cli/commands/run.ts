import type { Kind } from '../../loop/plan.ts';
import { type Beginning, begin } from '../begin.ts';

export default async function run(task: string, options: Beginning & { kind?: Kind }) {
  await begin({ task, kind: options.kind }, options);
}
