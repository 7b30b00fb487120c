import { html, raw } from 'hono/html';
import { describeBrake } from '../engine/pause.ts';
import type { HistoryEntry } from '../model/history.ts';
import type { Json } from '../model/json.ts';
import { type Key, shortKey } from '../model/key.ts';
import type { ResourceRecord } from '../model/record.ts';
import { conditionOf, type Difference, SYNC_STATES, type Sync } from '../model/status.ts';
import type { Store } from '../store/store.ts';

type Html = ReturnType<typeof html>;

/** A widget's answer must stay small, so the rest are counted and left to `trueup get --sync`. */
const MOST_ROWS = 300;
const MOST_DIFFERENCES = 8;
const WORST_FIRST: Sync[] = ['dirty', 'unknown', 'converging', 'clean'];

const STYLE = `<style>
.trueup{font:14px/1.45 system-ui,sans-serif}
.trueup table{border-collapse:collapse;width:100%;margin:12px 0}
.trueup th,.trueup td{text-align:left;vertical-align:top;padding:6px 12px 6px 0;border-bottom:1px solid #8884;overflow-wrap:anywhere}
.trueup td:first-child{min-width:12em}.trueup td:last-child{width:28%}
.trueup th,.trueup .whole{white-space:nowrap}
.trueup .count{display:inline-block;margin-right:28px}.trueup .count b{font-size:26px;margin-right:4px}
.trueup .clean{color:#1a7f37}.trueup .converging{color:#0969da}.trueup .dirty{color:#cf222e}.trueup .unknown{color:#9a6700}
.trueup .brake{padding:10px 14px;border:2px solid #cf222e;border-radius:6px}
</style>`;

function shown(value: Json): Html {
  if (value === null) return html`<i>unset</i>`;
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  return html`<code>${text.length > 200 ? `${text.slice(0, 200)}…` : text}</code>`;
}

function differenceLine({ resource, path, observed, desired, change }: Difference): Html {
  return html`<div>${resource ? `${resource} ` : ''}<b>${path}</b> is ${shown(observed)}, should be ${shown(desired)} (${change})</div>`;
}

function row({ key, status }: ResourceRecord, linkTo: OverviewOptions['linkTo']): Html {
  const synced = conditionOf(status, 'Synced');
  const more = status.differences.length - MOST_DIFFERENCES;
  return html`<tr>
    <td>${linkTo ? html`<a href="${linkTo(key)}">${shortKey(key)}</a>` : shortKey(key)}</td>
    <td class="whole ${status.sync}">${status.sync}</td>
    <td class="whole">${synced?.reason}</td>
    <td>${synced?.message || status.externalName}</td>
    <td>${status.differences.slice(0, MOST_DIFFERENCES).map(differenceLine)}${more > 0 ? `and ${more} more` : ''}</td>
  </tr>`;
}

export interface OverviewOptions {
  /** Where a resource's history is. With it, clean resources are listed too, so that each one's is a click away. */
  linkTo?: (key: Key) => string;
}

/** The sync status of an installation as an HTML fragment, with every resource that is not clean. All text is escaped. */
export async function renderOverview({ store }: { store: Store }, { linkTo }: OverviewOptions = {}): Promise<string> {
  const counts = { clean: 0, converging: 0, dirty: 0, unknown: 0 };
  const keys: Record<Sync, Key[]> = { clean: [], converging: [], dirty: [], unknown: [] };
  for await (const { key, sync } of store.entries()) if (++counts[sync] <= MOST_ROWS) keys[sync].push(key);
  const listed = WORST_FIRST.filter((sync) => linkTo || sync !== 'clean');
  const [brake, records] = await Promise.all([
    store.readBrake(),
    store.getAll(listed.flatMap((sync) => keys[sync].sort()).slice(0, MOST_ROWS)),
  ]);
  const unlisted = listed.reduce((sum, sync) => sum + counts[sync], 0) - MOST_ROWS;
  const table = html`<table>
    <tr><th>Resource</th><th>Sync</th><th>Reason</th><th>Details</th><th>Differences</th></tr>
    ${records.map((record) => row(record, linkTo))}
  </table>`;
  return String(
    await html`${raw(STYLE)}<div class="trueup">
      ${brake ? html`<p class="brake"><b>Paused.</b> ${describeBrake(brake)} <code>trueup resume --all</code> ends this.</p>` : ''}
      <div>${SYNC_STATES.map((sync) => html`<span class="count ${sync}"><b>${counts[sync]}</b> ${sync}</span>`)}</div>
      ${records.length > 0 ? table : html`<p>${counts.clean > 0 ? 'Every resource is clean.' : 'Nothing has been applied yet.'}</p>`}
      ${unlisted > 0 ? html`<p>${unlisted} more are not shown. <code>trueup get --sync dirty</code> lists all in one state.</p>` : ''}
    </div>`,
  );
}

function historyRow({ time, type, message, principal, call, callTime, changes = [] }: HistoryEntry): Html {
  return html`<tr>
    <td class="whole">${time}</td>
    <td class="whole ${type === 'drift' || type === 'failure' ? 'dirty' : ''}">${type}</td>
    <td>${message}${changes.map(({ path, before, after }) => html`<div><b>${path}</b> ${shown(before)} → ${shown(after)}</div>`)}</td>
    <td>${principal}${call ? html`<div>${call} at ${callTime}</div>` : ''}</td>
  </tr>`;
}

export async function renderHistory({ store }: { store: Store }, key: Key): Promise<string> {
  const { items } = await store.history(key);
  return String(
    await html`${raw(STYLE)}<div class="trueup">
      <h2>${shortKey(key)}</h2>
      <table><tr><th>Time</th><th>Type</th><th>What</th><th>Who</th></tr>${items.map(historyRow)}</table>
    </div>`,
  );
}
