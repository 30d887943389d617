// What is on screen is in the URL's fragment, so that links, Back and reload work.
import { useSyncExternalStore } from 'react';

function subscribe(changed: () => void): () => void {
  addEventListener('hashchange', changed);
  return () => removeEventListener('hashchange', changed);
}

/** `Key` names the parts of one app's place. */
export function places<Key extends string>() {
  type Place = Partial<Record<Key, string>>;

  const placeIn = (hash: string): Place => Object.fromEntries(new URLSearchParams(hash.slice(1))) as Place;
  const usePlace = (): Place => placeIn(useSyncExternalStore(subscribe, () => location.hash));

  function linkTo(place: Place): string {
    const pairs = Object.entries(place).filter((pair): pair is [string, string] => Boolean(pair[1]));
    return `#${new URLSearchParams(pairs)}`;
  }

  return {
    usePlace,
    placeNow: (): Place => placeIn(location.hash),
    linkTo,
    goTo: (place: Place): void => void (location.hash = linkTo(place)),
  };
}
