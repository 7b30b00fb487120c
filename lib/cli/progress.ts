import type { BriefStatus } from '../api/schemas.ts';
import { printable } from '../manifest/wording.ts';
import { type Key, shortKey } from '../model/key.ts';
import { table } from './format.ts';
import type { Terminal } from './terminal.ts';

export type Goal = 'ready' | 'deleted' | 'released';
export type Sighting = { key: Key; goal: Goal; done: boolean; status: BriefStatus | undefined };

export interface Progress {
  /** Takes the latest of every resource that is waited for. */
  show(sightings: Sighting[]): void;
  end(): void;
}

const MOST_LIVE_ROWS = 15;

export function stateOf({ goal, status, done }: Sighting): string {
  if (!status) return done ? goal : 'not found';
  if (done) return 'clean and ready';
  const reason = goal === 'released' && status.reason === 'Deleting' ? 'Releasing' : status.reason;
  const state = status.sync === 'clean' ? 'clean, but not ready' : `${status.sync}: ${reason}`;
  return status.message ? `${state}: ${status.message}` : state;
}

function plainProgress(terminal: Terminal): Progress {
  const said = new Map<Key, string>();
  return {
    show(sightings) {
      const news = sightings.filter(
        (each) => each.status?.reason !== 'NotObserved' && said.get(each.key) !== stateOf(each),
      );
      for (const each of news) said.set(each.key, stateOf(each));
      terminal.print(news.map((each) => `${shortKey(each.key)} ${stateOf(each)}`));
    },
    end: () => undefined,
  };
}

async function liveProgress(terminal: Terminal): Promise<Progress> {
  const { createLogUpdate } = await import('log-update');
  // With the cursor left alone, Ctrl-C has nothing to put back.
  const draw = createLogUpdate(terminal.surroundings.stdout, { showCursor: true });
  const start = Date.now();
  return {
    show(sightings) {
      const pending = sightings.filter(({ done }) => !done);
      const listed = sightings.length <= MOST_LIVE_ROWS ? sightings : pending.slice(0, MOST_LIVE_ROWS);
      const rows = table(listed.map((each) => [`${each.done ? '✓' : '…'} ${shortKey(each.key)}`, stateOf(each)]));
      const total = `${sightings.length - pending.length} of ${sightings.length} done, ${Math.round((Date.now() - start) / 1000)}s`;
      draw([...rows, total].map(printable).join('\n'));
    },
    end: () => draw.done(),
  };
}

export async function progressOn(terminal: Terminal): Promise<Progress> {
  return terminal.canRedraw ? liveProgress(terminal) : plainProgress(terminal);
}
