import type { Command } from 'commander';
import pLimit from 'p-limit';
import type { Client } from './client.ts';
import { Failure, Refusal } from './failure.ts';
import type { Terminal } from './terminal.ts';

/** What a command works with. */
export interface Session {
  terminal: Terminal;
  /** From `-n`. */
  namespace: string | undefined;
  /** Made on first use, so that an offline command needs no endpoint. */
  readonly client: Client;
}

/** Each file in `commands/` exports one of these, and `program.ts` lists it. */
export type AddCommand = (program: Command, session: Session) => void;

const CONCURRENT_REQUESTS = 16;

/** Makes a request for each item, some at a time, and gives the answers and refusals in order. */
export function attemptEach<Item, Answer>(
  items: Item[],
  request: (item: Item) => Promise<Answer>,
): Promise<(Answer | Refusal)[]> {
  const limit = pLimit(CONCURRENT_REQUESTS);
  return limit.map(items, (item) =>
    request(item).catch((error: unknown) => {
      if (error instanceof Refusal) return error;
      limit.clearQueue();
      throw error;
    }),
  );
}

export function accepted<Answer>(outcomes: (Answer | Refusal)[]): Answer[] {
  return outcomes.filter((outcome): outcome is Answer => !(outcome instanceof Refusal));
}

/** Fails the command if anything was refused, so it comes after the rest has been shown. */
export function failOnRefusals(outcomes: unknown[], { terminal }: Session): void {
  const refusals = outcomes.filter((outcome) => outcome instanceof Refusal);
  terminal.warn([...new Set(refusals.map(({ message }) => `error: ${message}`))]);
  if (refusals.length > 0) throw new Failure();
}
