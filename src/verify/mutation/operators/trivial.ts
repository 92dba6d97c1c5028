// Code that no reasonable test would pin, and that therefore gets no mutants.
import { fieldOf, kindOf, type Node, partsOf, textOf } from '../../syntax/tree.ts';

const LOGS = [
  /^(await )?(\w+(\.|->))?_*(console|[ks]?log|log(ger|ging)|warnings|tracing|spdlog|debug)(\(\))?(\(|(\.|::|->)(?!push|append|add\())/i,
  /^(\w+(::|\.))?(e?print(ln|f|_exc|StackTrace)?|dbg|trace|debug\w*|warn(ing)?|perror|puts|deprecate\w*|log(_\w+|f|ln)?)!?\(/i,
  /^(error!|info!|log[A-Z]\w*\(|(std::)?(cerr|clog)\b|System\.(err|out)|(sys|process)\.stderr|process\.emitWarning)/,
  /^(fmt\.)?fprint\w*\((os\.)?stderr/i,
];
const logs = (text: string) => LOGS.some((pattern) => pattern.test(text.replace(/^[_, ]+= /, '')));

/** Checks of what cannot happen. */
const ASSERTS =
  /^(unreachable|__builtin_unreachable|abort)\b|\b(unreachable|AssertionError|NotImplementedError|assertNever|(illegal|impossible) state|(should|can) never happen)\b/i;

const MAKES_MESSAGE =
  /(Error|Exception|Warning|Errorf|errors\.(New|Wrap\w*)|\.expect|\.context|panic|_error)$/;

const isStatement = (node: Node) =>
  /^(expression_statement|assert_statement|macro_invocation)$/.test(kindOf(node));

/** A docstring. */
export const isProse = (node: Node): boolean =>
  kindOf(node) === 'expression_statement' && /^[ru]?("""|''')/i.test(node.text());

function isMessage(node: Node): boolean {
  if (!/^(arguments|argument_list)$/.test(kindOf(node))) return false;
  const call = node.parent();
  const callee = fieldOf(call, 'function') ?? fieldOf(call, 'constructor') ?? fieldOf(call, 'type');
  return MAKES_MESSAGE.test(textOf(callee));
}

/** Logging, the text of an error, or a type that does not exist at run time. */
export function isQuiet(node: Node): boolean {
  if (isStatement(node))
    return isProse(node) || logs(node.text()) || /^(debug_|static_)?assert(?![a-zA-Z])/i.test(node.text());
  if (isMessage(node)) return true;
  const kind = kindOf(node);
  if (/^(type|type_annotation|type_arguments|type_parameters|->)$/.test(kind)) return true;
  // A branch that only logs.
  const branch = /^if_(statement|expression)$/.test(kind) && !fieldOf(node, 'alternative');
  const body = branch ? fieldOf(node, 'consequence') : null;
  return (
    !!body && (isStatement(body) ? [body] : partsOf(body)).every((part) => isStatement(part) && isQuiet(part))
  );
}

/** Hands on an error that something else made. */
const PASSES_ERROR_ON =
  /^(return (.*, )?(err|(fmt\.Errorf|errors\.Wrap\w*)\(.*\berr\)|Err\(e(rr)?(\.into\(\))?\))|throw( e| ex| err| error)?|raise|panic\(err\));?$/s;

const NEVER_HAPPENS =
  /^(__name__ ==|(typing\.|t\.)?TYPE_CHECKING|\(?require\.main ===|\(?import\.meta\.(main|url ===))/;

/** Their results are free to change, or are for a person who is debugging. */
const ANY_RESULT = /^(__repr__|__hash__|hashCode|hash|GoString|size_hint)$/;
export const mayReturnAnything = (name: string): boolean => ANY_RESULT.test(name);

/** Whether a node is, or lies within, code that tests need not pin. */
export function isTrivial(node: Node): boolean {
  const isUntestable = (one: Node) => {
    const kind = kindOf(one);
    if (/^(return|throw|raise|expression)_statement$/.test(kind)) {
      const text = one.text();
      return PASSES_ERROR_ON.test(text) || (!text.includes('{') && ASSERTS.test(text));
    }
    const condition = kind === 'if_statement' ? fieldOf(one, 'condition') : null;
    return !!condition && NEVER_HAPPENS.test(condition.text());
  };
  return [node, ...node.ancestors()].some((one) => isQuiet(one) || isUntestable(one));
}

/** Frees or reserves something: leaving it out changes no result. */
const HOUSEKEEPING =
  /^[^(=]*(free|(?<![a-z])(close|flush|un_?lock|r?lock|release|acquire|dispose|destroy|drop)(?![a-z])|reserve|grow|capacity|shrink|sleep|unref|clearTimeout|captureStackTrace|setPrototypeOf|freeze|memset|super|\.name =|va_end|Helper\()|^\(void\)|^_ =/i;
const CLEARS = /[^=!<>+*|&-]= *(0|0\.0|null|NULL|nullptr|nil|None|undefined|false|False|""|''|'\\0');?$/;
const CACHES = /cache|memo(?!ry)|lru/i;

/** `place` names the file and the function. Caching or clearing counts where that is what they are for. */
export function isHousekeeping(statement: Node, place: string): boolean {
  const text = statement.text();
  if (CACHES.test(text.replace(/[(=].*/s, '')) && !CACHES.test(place)) return true;
  return HOUSEKEEPING.test(text) || (CLEARS.test(text) && !/reset|clear/i.test(place));
}

/** Whether a line only reserves memory, where other amounts would do as well. */
export const setsCapacity = (line: string): boolean =>
  /alloc|reserve|with_capacity|ensureCapacity|\bmake\(|Grow|Builder\(/.test(line);

/** Whether a constant is a size, a time or a version, which a test could only repeat. */
export const isTuning = (line: string): boolean =>
  /capacity|buf(fer)?_?(size|len)|chunk_?size|timeout|delay|interval|version|serial/i.test(line);

/** Output that may be what a function is for, if it does nothing else. */
export const prints = (statement: Node): boolean =>
  /^(console\.log|(fmt\.|System\.out\.)?print(f|ln)?!?|puts)\(/i.test(statement.text()) &&
  !/stderr/.test(statement.text()) &&
  !statement.ancestors().some((above) => /^if_/.test(kindOf(above)));
