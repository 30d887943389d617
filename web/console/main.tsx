// Starts the console.
import { start } from '../start.tsx';
import { takeKeyFromLink } from './api.ts';
import { App } from './app.tsx';
import './console.css';

takeKeyFromLink();
// A new link that is pasted into an open tab changes only the fragment.
addEventListener('hashchange', () => takeKeyFromLink() && location.reload());
start(<App />);
