import type { z } from 'zod';
import type { Key } from '../../model/key.ts';
import type { Kind } from '../../model/kind.ts';
import type { ResourceRecord } from '../../model/record.ts';
import { merge, nest } from '../../model/values.ts';
import type { Driver, PassContext } from '../driver.ts';
import { Performer, summaryOf } from './act.ts';
import { admitManaged } from './admit.ts';
import { decide } from './decide.ts';
import type { Decision } from './decision.ts';
import { type Facts, gatherFacts, readDependants } from './facts.ts';
import { declaringParent } from './parent-entries.ts';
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

function alteredTargets({ references }: Kind, { desire }: Facts): Key[] {
  const paths = references.filter((site) => site.alters).map((site) => site.path);
  return Object.entries(desire.choices)
    .filter(([path]) => paths.includes(path.replace(/\[\d+\]/g, '[]')))
    .flatMap(([, chosen]) => chosen.map(({ key }) => key));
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

    async assess(record, context) {
      const { facts, decision } = await decideFor(kind, record, context);
      const { action, ...assessment } = decision;
      if (!action) return { ...assessment, shownBy: alteredTargets(kind, facts) };
      const bookkeeping = action.type === 'record' || action.type === 'bind';
      const summary = summaryOf(action, facts);
      return {
        ...assessment,
        step: {
          name: action.type,
          summary,
          bookkeeping,
          perform: (session) => new Performer(facts, session).perform(action),
        },
      };
    },

    shownSpec({ spec, state }) {
      return merge({ forProvider: nest(state.lateInitialized ?? {}) }, spec);
    },
  };
}
