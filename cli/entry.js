#!/usr/bin/env node
// The entry point. main.ts is loaded only after the version check, since an old Node would fail on its syntax.
import './old-node.js';

void import('./main.ts');
