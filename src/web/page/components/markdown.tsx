// A model's Markdown, built as elements from the parser's tokens. No string is ever parsed as HTML.
import MarkdownIt, { type Token } from 'markdown-it';
import { type ComponentChildren, h } from 'preact';
import { useMemo } from 'preact/hooks';
import { readable } from '../../../views/text.ts';

// An entity could spell a hidden character, a link definition is text that is never shown, and an image is a request.
const parser = MarkdownIt({ html: false, breaks: true, maxNesting: 100 }).disable([
  'entity',
  'reference',
  'image',
]);
// Addresses are shown as they were written, and `Link` decides which can be followed.
parser.normalizeLink = parser.normalizeLinkText = (address) => address;
parser.validateLink = () => true;

/** Underscores, and the stars of a glob. As emphasis, they would vanish from names such as `__init__.py`. */
const PART_OF_A_NAME = /_+|(?<=\/)\*+|\*+(?=\/|\.\w)/y;
parser.inline.ruler.before('emphasis', 'name', (state, silent) => {
  PART_OF_A_NAME.lastIndex = state.pos;
  const [found] = PART_OF_A_NAME.exec(state.src) ?? [];
  if (!found) return false;
  if (!silent) state.pending += found;
  state.pos += found.length;
  return true;
});

/** Its address and title are always in sight, so that a link cannot pass for another. */
function Link({ token, children }: { token: Token; children: ComponentChildren }) {
  const address = readable(String(token.attrGet('href')));
  const target = /^https?:\/\//i.test(address) ? (
    <a href={address} target="_blank" rel="noreferrer">
      {address}
    </a>
  ) : (
    <code>{address}</code>
  );
  if (token.markup === 'autolink') return target;
  const title = token.attrGet('title');
  return (
    <>
      {children} ({target}
      {title && ` ${readable(String(title))}`})
    </>
  );
}

function elementOf(token: Token, children: ComponentChildren): ComponentChildren {
  const { type, tag, content, hidden } = token;
  if (hidden) return children;
  if (type === 'inline') return elementsOf((token.children ?? []).values());
  if (type === 'fence' || type === 'code_block') return <pre class="well">{content}</pre>;
  if (type === 'link_open') return <Link token={token}>{children}</Link>;
  // Its headings rank below those of the page.
  if (type === 'heading_open') return <h4>{children}</h4>;
  if (type === 'ordered_list_open') return <ol start={Number(token.attrGet('start') ?? 1)}>{children}</ol>;
  return tag ? h(tag, null, children ?? (content || null)) : content;
}

/** Takes tokens up to the one that closes the element around them. */
function elementsOf(tokens: Iterator<Token>): ComponentChildren[] {
  const elements: ComponentChildren[] = [];
  for (let next = tokens.next(); !next.done && next.value.nesting >= 0; next = tokens.next())
    elements.push(elementOf(next.value, next.value.nesting > 0 ? elementsOf(tokens) : null));
  return elements;
}

export function Markdown({ text }: { text: string }) {
  const elements = useMemo(() => elementsOf(parser.parse(text, {}).values()), [text]);
  return <div class="markdown">{elements}</div>;
}
