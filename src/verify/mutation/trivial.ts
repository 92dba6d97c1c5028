// Code that no reasonable test would pin, and that therefore gets no mutants.
import { fieldOf, kindOf, type Node, partsOf, textOf } from '../syntax/tree.ts';

const LOGS =
  /^(await |_ = )?((this|self|\w+)(\.|->))?_*(console|log|logger|logging|slog|k?log\w*|warnings|tracing|spdlog|debug\w*)(\(\))?(\.|::|->|\()|^(\w+(::|\.))?(e?print(ln|f|_exc)?|Print(ln|f)?|dbg|trace|debug|info|warn(ing)?|perror|puts|deprecate\w*|printStackTrace|LOG\w*)!?\(|^(std::)?(cerr|clog)\b|^(System\.(err|out)|(sys|process)\.stderr|process\.emitWarning)\b|^(fmt\.)?(fprintf?|Fprint\w*)\((os\.)?stderr|^error!/i;

/** Checks of what cannot happen. */
const ASSERTS =
  /^(\w*assert\w*|unreachable|__builtin_unreachable|abort)\b|\b(unreachable|AssertionError|assertNever)\b/i;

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
  if (isStatement(node)) return isProse(node) || LOGS.test(node.text()) || /^\w*assert/i.test(node.text());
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

/** Frees or reserves something, or fills a cache: leaving it out changes no result. */
const HOUSEKEEPING =
  /^[^(=]*(free|close|flush|unlock|lock|release|dispose|destroy|delete |drop|reserve|grow|capacity|shrink|cache|memo|sleep|unref|clearTimeout|captureStackTrace|setPrototypeOf|freeze|memset|super|\.name =|va_end|Helper)|^\(void\)|^_ =|[^=!<>+*|&-]= *(0|0\.0|null|NULL|nullptr|nil|None|undefined|false|False|""|''|'\\0');?$/i;
export const isHousekeeping = (statement: Node): boolean => HOUSEKEEPING.test(statement.text());

const TUNING =
  /alloc|reserve|capacity|\bmake\(|Grow|Builder\(|buf(fer)?_?(size|len)|chunk|timeout|delay|interval|version|serial/i;

/** Whether a number or a sum only sets a size or a time, where other values would do as well. */
export const isTuning = (line: string): boolean => TUNING.test(line);
