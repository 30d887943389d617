// Starts the dashboard.
import { start } from '../../web/start.tsx';
import { App } from './app.tsx';
import './entry.css';

start(<App />);
