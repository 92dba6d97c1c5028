// The two tasks of the AutoDev paper. The agent and the zero-shot call get the same request.
import { scoreCode, scoreTests } from './score.mjs';

export const TASKS = {
  code: {
    kind: 'change',
    answerFile: 'solution.py',
    source: ({ stub }) => stub,
    title: ({ name }) => `Write solution.py anew, with a working body for ${name}`,
    details: 'Leave out the docstring.',
    // A reply often leaves out the imports and helpers that it was shown.
    fromReply: ({ stub }, code) => `${stub}\n${code}`,
    score: scoreCode,
  },
  tests: {
    kind: 'test',
    answerFile: 'test_solution.py',
    source: ({ canonical }) => canonical,
    title: ({ name }) => `Write test_solution.py, with a short pytest test of ${name}`,
    details: 'Import it from solution.',
    fromReply: (_problem, code) => `from solution import *\n${code}`,
    score: scoreTests,
  },
};
