// The console's places.
import { places } from '../place.ts';

export const { usePlace, linkTo } = places<'view' | 'server' | 'tool' | 'call' | 'outcome' | 'text' | 'client'>();
