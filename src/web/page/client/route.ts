// #/ is the inbox, #/<loop> a loop, and #/<loop>/item/<id>, /pass/<number> or /review a drawer over it.
import { useEffect, useState } from 'preact/hooks';

export const linkTo = (...parts: (string | number)[]): string => `#/${parts.join('/')}`;

export function useRoute() {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = () => setHash(location.hash);
    follow();
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  const [, loop = '', drawer = '', subject = ''] = hash.split('/');
  return { loop, drawer, subject };
}

export type Route = ReturnType<typeof useRoute>;
