export type Grant = 'read' | 'write' | 'approve';

export interface Route {
  operation: OperationName;
  method: 'GET' | 'POST' | 'DELETE';
  /** As API Gateway and OpenAPI write it: `/v1/resources/{kind}/{name}`. */
  path: string;
  grant: Grant;
  /** It is under `/v1/namespaces/{ns}/`, and reaches only that namespace's claims and composites. */
  namespaced: boolean;
}

const RESOURCE = '/resources/{kind}/{name}';

// In an execute-api ARN a `*` also matches slashes, so only the method and the two ends of a path tell grants apart.
// Hence every GET reads, every DELETE writes, and every POST ends in a fixed word that belongs to one grant.
const OPERATIONS = {
  apply: ['POST', '/apply', 'write', 'also namespaced'],
  list: ['GET', '/resources', 'read', 'also namespaced'],
  status: ['POST', '/status', 'read', 'also namespaced'],
  get: ['GET', RESOURCE, 'read', 'also namespaced'],
  delete: ['DELETE', RESOURCE, 'write', 'also namespaced'],
  history: ['GET', `${RESOURCE}/history`, 'read', 'also namespaced'],
  approve: ['POST', `${RESOURCE}/approve`, 'approve', 'also namespaced'],
  pause: ['POST', `${RESOURCE}/pause`, 'write', 'also namespaced'],
  resume: ['POST', `${RESOURCE}/resume`, 'write', 'also namespaced'],
  plan: ['POST', '/plan', 'read'],
  discover: ['POST', '/discover', 'read'],
  export: ['GET', '/export', 'read'],
  installation: ['GET', '/installation', 'read'],
  pauseInstallation: ['POST', '/installation/pause', 'write'],
  resumeInstallation: ['POST', '/installation/resume', 'write'],
  openapi: ['GET', '/openapi.json', 'read'],
} as const;

export type OperationName = keyof typeof OPERATIONS;

export const ROUTES: readonly Route[] = (Object.keys(OPERATIONS) as OperationName[]).flatMap((operation) => {
  const [method, path, grant, namespaced] = OPERATIONS[operation];
  const route: Route = { operation, method, path: `/v1${path}`, grant, namespaced: false };
  return namespaced ? [route, { ...route, path: `/v1/namespaces/{ns}${path}`, namespaced: true }] : [route];
});

/** What follows the stage in the route's execute-api ARN, for one namespace or for all. */
export function arnSuffix({ method, path }: Route, namespace = '*'): string {
  return method + path.replace('{ns}', namespace).replace(/\{\w+\}/g, '*');
}

export const MOST_STATUS_KEYS = 500;
