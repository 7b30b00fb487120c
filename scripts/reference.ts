import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { kinds } from '../lib/kinds/registry.ts';
import { PAGES_FOLDER, referencePages } from './reference-pages.ts';

const pages = referencePages(kinds);
rmSync(PAGES_FOLDER, { recursive: true, force: true });
mkdirSync(PAGES_FOLDER, { recursive: true });
for (const [name, text] of pages) writeFileSync(new URL(name, PAGES_FOLDER), text);
console.log(`Wrote ${pages.size} pages to docs/kinds.`);
