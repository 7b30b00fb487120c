import { cpus } from 'node:os';
import { coldStart } from './cold-start.ts';
import { bill, rateLimits, tableUse } from './counted.ts';
import { interfaces, operations } from './interfaces.ts';
import { compositions, drift, references } from './reactions.ts';
import { conclude } from './report.ts';
import { scale } from './scale.ts';

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

const SECTIONS: Record<string, () => Promise<void>> = {
  interfaces,
  drift,
  references,
  compositions,
  operations,
  scale,
  rateLimits,
  coldStart,
  tableUse,
  bill,
};

const asked = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SECTIONS);
const unknown = asked.find((name) => !SECTIONS[name]);
if (unknown) throw new Error(`There is no section ${unknown}. The sections are ${Object.keys(SECTIONS).join(', ')}.`);

console.log(
  `On the sandbox and dynalite, not AWS. Node ${process.version}, ${cpus().length} cores of ${cpus()[0]?.model}.`,
);
for (const name of asked) await SECTIONS[name]?.();
conclude();
