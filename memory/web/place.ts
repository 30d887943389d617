// The dashboard's places.
import { places } from '../../web/place.ts';

export const { usePlace, linkTo, goTo } = places<'view' | 'query' | 'kind' | 'session' | 'entry'>();
