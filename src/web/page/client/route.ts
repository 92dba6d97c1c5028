// #/ is the inbox, #/<loop> a loop, and #/<loop>/item/<id>, /pass/<number> or /review a drawer over it.
import { useEffect, useState } from 'preact/hooks';

export const linkTo = (...parts: (string | number)[]): string => `#/${parts.join('/')}`;

function routeOf(hash: string) {
  const [, loop = '', drawer = '', subject = ''] = hash.split('/');
  return { loop, drawer, subject };
}

export type Route = ReturnType<typeof routeOf>;

/** How many entries of the history lie between this drawer and the view that it was opened from. 0 if there is none. */
const depthNow = (): number => history.state?.depth ?? 0;

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    let depth = depthNow();
    function follow({ oldURL }: HashChangeEvent) {
      if (history.state === null && routeOf(location.hash).drawer) {
        const isNested = routeOf(new URL(oldURL).hash).drawer !== '';
        history.replaceState({ depth: isNested ? depth && depth + 1 : 1 }, '');
      }
      depth = depthNow();
      setHash(location.hash);
    }
    setHash(location.hash);
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  return routeOf(hash);
}

/** Returns to where the drawer was opened from, so that Back does not open it again. */
export function closeDrawer(): void {
  if (depthNow() > 0) history.go(-depthNow());
  else location.replace(linkTo(routeOf(location.hash).loop));
}
