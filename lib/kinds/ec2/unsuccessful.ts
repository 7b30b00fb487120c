import type { UnsuccessfulItem } from '@aws-sdk/client-ec2';

/** Calls that take many ids report a refusal inside a successful reply. This throws it as the SDK would. */
export function throwIfUnsuccessful({ Unsuccessful }: { Unsuccessful?: UnsuccessfulItem[] | undefined }): void {
  const [item] = Unsuccessful ?? [];
  if (!item) return;
  const { Code = 'Unsuccessful', Message = `AWS refused ${item.ResourceId}` } = item.Error ?? {};
  throw Object.assign(new Error(Message), { name: Code, $metadata: { httpStatusCode: 400 } });
}
