import { Document, isCollection, visit } from 'yaml';
import type { z } from 'zod';

type Schema = z.core.JSONSchema._JSONSchema;
type Shape = string | Shape[] | { [member: string]: Shape };

/** A JSON Schema as an example whose values are the names of their types. */
function shapeOf(schema: Schema | Schema[] | undefined): Shape {
  if (typeof schema !== 'object' || Array.isArray(schema)) return 'any';
  const options = schema.anyOf ?? schema.oneOf;
  if (options) return [...new Set(options.map((option) => wordsFor(shapeOf(option))))].join(', or ');
  const members = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  if (members) return members.map((member) => `\`${member}\``).join(' | ');
  if (schema.type === 'array') return [shapeOf(schema.items)];
  if (schema.properties)
    return Object.fromEntries(Object.entries(schema.properties).map(([name, member]) => [name, shapeOf(member)]));
  if (schema.type === 'object') return 'map';
  return schema.format?.startsWith('cidr') ? `string (IP${schema.format.slice(4)} CIDR)` : String(schema.type ?? 'any');
}

function wordsFor(shape: Shape): string {
  if (typeof shape === 'string') return shape;
  if (Array.isArray(shape)) return `list of ${shape.map(wordsFor)}`;
  const members = Object.entries(shape).map(([name, member]) =>
    member === 'string' ? name : `${name}: ${wordsFor(member)}`,
  );
  return `{${members.join(', ')}}`;
}

/** A type in one line. A member that names no type is a string. */
export function typeOf(schema: Schema): string {
  return wordsFor(shapeOf(schema));
}

/** A structure as YAML, with each part that is short enough on one line. */
export function outline(name: string, schema: Schema): string {
  const document = new Document(JSON.parse(JSON.stringify({ [name]: shapeOf(schema) }).replaceAll('`', '')));
  visit(document, (_, node) => {
    if (isCollection(node) && node !== document.contents) node.flow = JSON.stringify(node).length < 100;
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}
