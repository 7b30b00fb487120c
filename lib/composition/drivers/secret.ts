import { classify } from '../../aws/failures.ts';
import { holdsBack, nextBackoff, verdictOnFailure } from '../../engine/backoff.ts';
import type { Assessment, PassContext } from '../../engine/driver.ts';
import {
  type Details,
  deleteSecret,
  describeForeignSecret,
  readSecret,
  secretsPlace,
  writeSecret,
} from '../../engine/secrets.ts';
import type { Cloud } from '../../model/cloud.ts';
import { digest } from '../../model/digest.ts';
import { sameJson } from '../../model/json.ts';
import { ownerTagValue } from '../../model/owner.ts';
import type { ResourceRecord } from '../../model/record.ts';
import { REASONS } from '../../model/status.ts';
import { type Words, worstOf } from './standing.ts';

/** Where a claim's or composite's connection details go, and how to get them. */
export type Publication = { name: string; details(): Promise<Details> };

/** The secret that a child wrote itself. What its spec names may be someone else's. */
export async function secretOf(
  { key, state }: ResourceRecord,
  { observer, installation }: PassContext,
): Promise<Details> {
  if (!state.secret) return {};
  const cloud = observer.cloudAt(secretsPlace(installation));
  const secret = await readSecret(cloud, state.secret, ownerTagValue(installation.name, key));
  return secret.standing === 'ours' ? secret.details : {};
}

function troubled(base: Assessment, words: Words): Assessment {
  const worst = worstOf(base.verdict.reason === 'Deleting' ? [words] : [base.verdict, words]) ?? words;
  return { ...base, verdict: { ...base.verdict, reason: worst.reason, message: worst.message } };
}

/** One write to Secrets Manager, unless its last try holds it back. `secret` is what the record has afterwards. */
function attempt(
  record: ResourceRecord,
  base: Assessment,
  { summary, secret, send }: { summary: string; secret: string | undefined; send(cloud: Cloud): Promise<void> },
  { clock, wakeup, lagWindowMs }: PassContext,
): Assessment {
  const subject = digest([record.generation, summary]);
  const backoff = base.state.backoffs?.secret;
  const busy = troubled(base, { reason: record.deletion ? 'Deleting' : 'Updating', message: `About to ${summary}.` });
  if (holdsBack(backoff, subject, clock(), wakeup.cause)) {
    const { failure, until } = backoff;
    return {
      ...(failure ? troubled(base, verdictOnFailure(backoff, failure, lagWindowMs, clock())) : busy),
      wake: until,
    };
  }
  return {
    ...busy,
    state: { ...base.state, secret: base.state.secret ?? secret },
    step: {
      name: 'secret',
      summary,
      async perform({ record: { state }, cloudAt, installation, note, random }) {
        const failure = await send(cloudAt(secretsPlace(installation))).then(() => undefined, classify);
        note(
          failure
            ? { type: 'failure', message: failure.message }
            : { type: 'action', message: `Asked AWS to ${summary}.` },
        );
        const backoffs = { secret: nextBackoff(backoff, subject, failure, clock(), random()) };
        return { ...state, backoffs, secret: failure ? state.secret : secret };
      },
    },
  };
}

/** Brings the connection secret in line. Undefined if it is, and nothing need be remembered. No details, no secret. */
export async function publish(
  record: ResourceRecord,
  base: Assessment,
  publication: Publication | undefined,
  context: PassContext,
): Promise<Assessment | undefined> {
  const { installation, observer } = context;
  const owner = ownerTagValue(installation.name, record.key);
  const former = base.state.secret;
  const deleting = (name: string): Assessment => {
    const send = (cloud: Cloud): Promise<void> => deleteSecret(cloud, name, owner);
    return attempt(record, base, { summary: `delete the secret ${name}`, secret: undefined, send }, context);
  };
  if (former && former !== publication?.name) return deleting(former);
  if (record.deletion) return undefined;
  const rested = base.state.backoffs && { ...base, state: { ...base.state, backoffs: undefined } };
  const given = (await publication?.details()) ?? {};
  if (!publication || (!former && Object.keys(given).length === 0)) return rested;

  const { name } = publication;
  const stored = await readSecret(observer.cloudAt(secretsPlace(installation)), name, owner);
  if (stored.standing === 'foreign')
    return troubled(base, { reason: 'Conflict', message: describeForeignSecret(name) });
  const before = stored.standing === 'ours' ? stored.details : undefined;
  // A detail may be missing only because its child is not there yet.
  const complete = REASONS[base.verdict.reason] === 'clean';
  const details = complete ? given : { ...before, ...given };
  if (Object.keys(details).length === 0) return complete ? deleting(name) : rested;
  if (sameJson(before, details)) return { ...base, state: { ...base.state, backoffs: undefined, secret: name } };
  const send = (cloud: Cloud): Promise<void> => writeSecret(cloud, name, owner, details);
  return attempt(record, base, { summary: `write the secret ${name}`, secret: name, send }, context);
}
