import type { z } from 'zod';
import { classify } from '../../aws/failures.ts';
import { digest } from '../../model/digest.ts';
import type { Kind } from '../../model/kind.ts';
import type { ResourceRecord } from '../../model/record.ts';
import { merge, nest } from '../../model/values.ts';
import type { Assessment, Driver, PassContext, Step } from '../driver.ts';
import { perform, summaryOf } from './act/perform.ts';
import { admitManaged } from './admit.ts';
import { decide } from './decide.ts';
import type { Decision } from './decision.ts';
import { type Facts, gatherFacts, readDependants } from './facts.ts';
import { declaringParent } from './parent-entries.ts';
import { alteredTargets } from './references.ts';
import { type ManagedSpec, managedSpecSchema } from './spec.ts';

/** Resolve, observe, compare and decide. */
export async function decideFor(
  kind: Kind,
  record: ResourceRecord,
  context: PassContext,
): Promise<{ facts: Facts; decision: Decision }> {
  const facts = await gatherFacts(kind, record, context);
  const decision = decide(facts);
  const wouldWrite = record.deletion ? decision.needsDependants : decision.action?.type === 'update';
  const sharer = wouldWrite ? await declaringParent(facts, context) : undefined;
  if (sharer) return { facts, decision: decide({ ...facts, sharer }) };
  if (!decision.needsDependants) return { facts, decision };
  return { facts, decision: decide({ ...facts, dependants: await readDependants(facts, context) }) };
}

/** An account that is closed or out of reach must not keep a record for ever. Its tag then stays, so this asks first. */
function releaseUnread({ key, state, deletion, approval }: ResourceRecord, error: unknown): Assessment {
  const failure = classify(error);
  if (!deletion?.release || failure.class !== 'refused') throw error;
  const pending = {
    digest: digest(['release', key, deletion.at]),
    summary: 'drop the record, and leave any owner tag',
  };
  const message = `${failure.message} Approve to ${pending.summary}.`;
  const verdict = { reason: 'RequiresApproval', message, approval: pending } as const;
  return { state, verdict, keepsEdges: true, finished: approval?.digest === pending.digest };
}

async function assessManaged(kind: Kind, record: ResourceRecord, context: PassContext): Promise<Assessment> {
  const { facts, decision } = await decideFor(kind, record, context);
  const { action, ...assessment } = decision;
  if (!action) return { ...assessment, shownBy: alteredTargets(kind.references, facts.desire.choices) };
  const step: Step = {
    name: action.type,
    summary: summaryOf(action, facts),
    bookkeeping: action.type === 'record' || action.type === 'bind',
    perform: (session) => perform(action, facts, session),
  };
  return { ...assessment, step };
}

/** The one driver for every kind of AWS resource. */
export function managedDriver(kind: Kind): Driver {
  let schema: z.ZodType<ManagedSpec> | undefined;
  return {
    versions: kind.versions,

    async admit(manifest, source, { installation }) {
      schema ??= managedSpecSchema(kind);
      return admitManaged(kind, schema, manifest, source, installation);
    },

    assess: (record, context) => assessManaged(kind, record, context).catch((error) => releaseUnread(record, error)),

    shownSpec({ spec, state }) {
      return merge({ forProvider: nest(state.lateInitialized ?? {}) }, spec);
    },
  };
}
