import { isEmptyValue } from '../syntax/mutation.ts';
import { fieldOf, isConstant, kindOf, lineOf, partsOf } from '../syntax/tree.ts';
import type { ChangedFile } from './changed-code.ts';
import { returnedValues } from './operators/returns.ts';
import { isQuiet } from './operators/trivial.ts';

/** A method may have to take arguments that it does not need, and so may a callback. */
const FREE_FUNCTION = /^function_(declaration|definition|item)$/;

const IN_A_TYPE = /^(class_\w+|impl_item|trait_item|struct_specifier)$/;

/**
 * The places of new functions that take arguments and only return a literal. Any test with that very value kills their
 * mutants, and so shows nothing.
 */
export function constantResults({ edit, functions, lines }: ChangedFile): string[] {
  return functions.flatMap((node) => {
    const isMethod = node.ancestors().some((above) => IN_A_TYPE.test(kindOf(above)));
    const isStatic = /^[^(]*\bstatic\b/.test(node.text());
    const isFree =
      (FREE_FUNCTION.test(kindOf(node)) && !isMethod) || node.parent()?.is('variable_declarator');
    const parameters = fieldOf(fieldOf(node, 'declarator') ?? node, 'parameters');
    const takes = partsOf(parameters).some((one) => !/(^|\W)_|^void$/.test(one.text()));
    const body = fieldOf(node, 'body');
    const steps = partsOf(body).filter((step) => !isQuiet(step) && !step.text().startsWith('(void)'));
    const [result] = [body, steps.length === 1 && steps[0]].flatMap((one) =>
      one ? returnedValues(one) : [],
    );
    const isFixed =
      result && steps.length < 2 && isConstant(result.node) && !isEmptyValue(result.node.text());
    const isNew = lines.includes(lineOf(node)) && (isFree || isStatic);
    return isNew && takes && isFixed ? `${edit.path}:${lineOf(node)}` : [];
  });
}
