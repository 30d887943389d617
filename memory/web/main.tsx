// Starts the dashboard.
import { start } from '../../web/start.tsx';
import { App } from './app.tsx';
import './frame.css';
import './entry.css';
import './content.css';
import './graph.css';

start(<App />);
