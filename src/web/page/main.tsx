import { render } from 'preact';
import { App } from './app.tsx';
import { signIn } from './client/api.ts';
import { refresh } from './client/hooks.ts';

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
