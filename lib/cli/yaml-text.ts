// A file of its own, because importing a CommonJS package dynamically gives no named exports once bundled.
import { Document, visit } from 'yaml';
import { printable } from '../manifest/wording.ts';

/** Reads back the same as YAML 1.1 and 1.2, and has nothing unprintable outside double quotes. */
export function yamlText(value: unknown): string {
  const document = new Document(value, { compat: 'yaml-1.1', aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_key, node) {
      const text = String(node.value).replaceAll('\n', '');
      if (printable(text) !== text) node.type = 'QUOTE_DOUBLE';
    },
  });
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true });
}
