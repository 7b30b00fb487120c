import { NormalizedSchema } from '@smithy/core/schema';
import type { StaticOperationSchema, StaticStructureSchema } from '@smithy/types';
import type { Service } from './context.ts';
import { type AwsError, awsError } from './errors.ts';

export type Members = Record<string, unknown>;

export const inputSchema = (operation: StaticOperationSchema): NormalizedSchema => NormalizedSchema.of(operation[4]);
export const outputSchema = (operation: StaticOperationSchema): NormalizedSchema => NormalizedSchema.of(operation[5]);

function transmit(schema: NormalizedSchema, value: unknown, service: Service, newToken: () => string): unknown {
  if (value === undefined || value === null) return schema.isIdempotencyToken() ? newToken() : undefined;
  if (schema.isStringSchema()) return String(value);
  if (schema.isBlobSchema()) return new Uint8Array(Buffer.from(value as Uint8Array));
  if (schema.isTimestampSchema()) return value instanceof Date ? new Date(value) : undefined;
  if (schema.isBooleanSchema()) return String(value) === 'true';
  if (schema.isNumericSchema()) return Number(value);
  if (schema.isListSchema()) {
    const items = (Array.isArray(value) ? value : [])
      .map((item) => transmit(schema.getValueSchema(), item, service, newToken))
      .filter((item) => item !== undefined);
    // EC2's query strings have no way to say "an empty list".
    return items.length === 0 && (service === 'ec2' || !Array.isArray(value)) ? undefined : items;
  }
  if (!schema.isStructSchema()) return structuredClone(value);
  const members: Members = {};
  for (const [name, member] of schema.structIterator()) {
    const sent = transmit(member, (value as Members)[name], service, newToken);
    if (sent !== undefined) members[name] = sent;
  }
  return Object.keys(members).length === 0 ? undefined : members;
}

/** The input as AWS would receive it: without unknown, null or empty members, and with the SDK's own token filled in. */
export function received(
  operation: StaticOperationSchema,
  input: object,
  service: Service,
  newToken: () => string,
): Members {
  return (transmit(inputSchema(operation), input, service, newToken) ?? {}) as Members;
}

export const lowerFirst = (name: string): string => name.charAt(0).toLowerCase() + name.slice(1);

export function missingParameter(name: string): AwsError {
  return awsError('MissingParameter', `The request must contain the parameter ${name}`);
}

export function checkRequired(operation: StaticOperationSchema, input: Members, service: Service): void {
  const schema = inputSchema(operation);
  if (!schema.isStructSchema()) return;
  // A structure's schema lists its required members first, and then says how many they are.
  const [, , , , names, , requiredCount = 0] = schema.getSchema() as StaticStructureSchema;
  const missing = names.slice(0, requiredCount).find((name) => input[name] === undefined);
  if (missing === undefined) return;
  if (service === 'ec2') throw missingParameter(missing);
  throw awsError(
    service === 'secretsmanager' ? 'ValidationException' : 'ValidationError',
    `1 validation error detected: Value null at '${lowerFirst(missing)}' failed to satisfy constraint: Member must not be null`,
  );
}

/** A reply shares nothing with the sandbox's state and, like a parsed one, has no undefined members. */
export function delivered(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(delivered);
  if (value instanceof Date) return new Date(value);
  if (value instanceof Uint8Array) return new Uint8Array(value);
  const members: Members = {};
  for (const [name, member] of Object.entries(value)) if (member !== undefined) members[name] = delivered(member);
  return members;
}
