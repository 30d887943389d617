import { scripted } from './odd-servers.ts';

/** A server that counts its calls in memory, and keeps a note in its home and in its temporary folder. */
export const NOTEBOOK = scripted(`
  if (method === 'tools/call') {
    const fs = require('fs'), os = require('os'), { note } = params.arguments;
    const places = { home: os.homedir(), temporary: os.tmpdir() };
    const notes = Object.entries(places).map(([place, folder]) => {
      if (note) fs.writeFileSync(folder + '/notes.txt', note);
      return [place, fs.existsSync(folder + '/notes.txt') ? fs.readFileSync(folder + '/notes.txt', 'utf8') : null];
    });
    const seen = { calls: ++state.calls, pid: process.pid, places, notes: Object.fromEntries(notes) };
    return send(id, { result: { content: [{ type: 'text', text: JSON.stringify(seen) }] } });
  }`);
