import { render } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Output } from '../calls.ts';
import { refresh, signIn, useLive } from './client/api.ts';
import { linkTo, useRoute } from './client/route.ts';
import { Loaded, ProgressBar } from './components/display.tsx';
import { Inbox, inboxCount } from './screens/inbox.tsx';
import { LoopView } from './screens/loop.tsx';
import { LastAnswer } from './screens/questions/questions.tsx';
import { NEW_LOOP, NewLoop } from './screens/start.tsx';

function Locked() {
  useEffect(() => void signIn(''), []);
  return (
    <main class="locked">
      <img src="/icon.svg" alt="" width={40} height={40} />
      <h1>This page needs a new link</h1>
      <p>
        A link works once, and only until <code>handoff ui</code> is restarted. Open the newest one, in the
        terminal where it runs.
      </p>
      <p class="faint">What you typed is kept.</p>
    </main>
  );
}

/** A link has a loop's id. One typed by hand may have its name. */
function loopAt(loops: Output<'loops'>, given: string) {
  const named = loops.filter(({ name }) => name.toLowerCase() === given.toLowerCase());
  return loops.find(({ id }) => id === given) ?? (named.length === 1 ? named[0] : undefined);
}

const Count = ({ of }: { of: number }) => (of > 0 ? <span class="count">{of}</span> : null);

function Navigation({ loops, current, open }: { loops: Output<'loops'>; current: string; open: number }) {
  const to = (loop: string) => ({ href: linkTo(loop), 'aria-current': current === loop && 'page' }) as const;
  return (
    <nav aria-label="Loops">
      <span class="row brand">
        <img src="/icon.svg" alt="" width={20} height={20} />
        <span>Handoff</span>
      </span>
      <a {...to('')}>
        <span class="name">Inbox</span>
        <Count of={open} />
      </a>
      <a {...to(NEW_LOOP)}>
        <span class="name">New loop</span>
      </a>
      {loops.length > 0 && <h2 class="note">Loops</h2>}
      {loops.map(({ id, name, checkout, tone, phaseLabel, questions, stall, done, total }) => (
        <a key={id} {...to(id)} title={checkout} data-tone={tone}>
          <span class="name">{name}</span>
          <Count of={questions.length + (stall ? 1 : 0)} />
          <small>
            {phaseLabel}
            <ProgressBar done={done} total={total} />
          </small>
        </a>
      ))}
    </nav>
  );
}

function App() {
  const route = useRoute();
  const live = useLive('loops', {});
  const main = useRef<HTMLElement>(null);
  const loops = live.value?.toReversed() ?? [];
  const open = inboxCount(loops);
  const loop = loopAt(loops, route.loop);
  const title = loop?.name ?? (route.loop === NEW_LOOP ? 'New loop' : 'Inbox');
  useEffect(() => {
    document.title = `${open > 0 ? `(${open}) ` : ''}${title} · Handoff`;
  }, [open, title]);
  useEffect(() => void scrollTo(0, 0), [route.loop]);

  if (live.error?.status === 401) return <Locked />;
  return (
    <div class="app">
      <button type="button" class="skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <Navigation loops={loops} current={loop?.id ?? route.loop} open={open} />
      <main ref={main} tabIndex={-1}>
        {live.value && live.error?.status === 0 && (
          <p class="notice stale" data-tone="failed" role="alert">
            What you see may be out of date. {live.error.message}
          </p>
        )}
        <LastAnswer key={`answer ${route.loop}`} />
        {route.loop === NEW_LOOP ? (
          <NewLoop />
        ) : route.loop ? (
          <Loaded live={live}>
            {() => <LoopView key={route.loop} route={{ ...route, loop: loop?.id ?? route.loop }} />}
          </Loaded>
        ) : (
          <Loaded live={live}>{() => <Inbox loops={loops} />}</Loaded>
        )}
      </main>
    </div>
  );
}

/** A link may also be pasted into a tab that is open, which changes only the hash. */
async function takeTicket(): Promise<void> {
  const [, ticket] = /^#([\w-]{20,})$/.exec(location.hash) ?? [];
  if (!ticket) return;
  history.replaceState(null, '', '/');
  await signIn(ticket);
  refresh();
}

await takeTicket();
addEventListener('hashchange', takeTicket);
document.addEventListener('visibilitychange', refresh);
render(<App />, document.body);
