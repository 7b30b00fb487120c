/** The SDK waits for ever by default. Its retries stay on: every call to trueup's own resources may be repeated. */
export function timeoutAfter(requestTimeout: number): { requestHandler: Record<string, number | boolean> } {
  return { requestHandler: { connectionTimeout: 2000, requestTimeout, throwOnRequestTimeout: true } };
}
