import * as ec2 from '@aws-sdk/client-ec2';
import * as iam from '@aws-sdk/client-iam';
import * as secretsManager from '@aws-sdk/client-secrets-manager';
import * as sts from '@aws-sdk/client-sts';
import { NormalizedSchema } from '@smithy/core/schema';
import type { StaticErrorSchema, StaticOperationSchema } from '@smithy/types';
import type { Context, Operations, Service } from './core/context.ts';
import { AwsError, NotModelledError } from './core/errors.ts';
import type { Members } from './core/wire.ts';
import { ec2Actions, prepareRegion } from './ec2/index.ts';
import { iamActions, secretsManagerActions, stsActions } from './iam/index.ts';

export interface ServiceOperations {
  ec2: Operations<ec2.EC2>;
  iam: Operations<iam.IAM>;
  sts: Operations<sts.STS>;
  secretsmanager: Operations<secretsManager.SecretsManager>;
}

type ExceptionClass = new (options: never) => Error;

interface ServiceModel {
  /** The SDK package's exports, which hold a schema named `X$` for each operation and exception `X`. */
  readonly sdk: Members;
  readonly baseException: ExceptionClass;
  readonly actions: Members;
  /** Makes what an account has from the start. */
  readonly prepare?: (context: Context) => void;
}

export const services: Record<Service, ServiceModel> = {
  ec2: { sdk: ec2, baseException: ec2.EC2ServiceException, actions: ec2Actions, prepare: prepareRegion },
  iam: { sdk: iam, baseException: iam.IAMServiceException, actions: iamActions },
  sts: { sdk: sts, baseException: sts.STSServiceException, actions: stsActions },
  secretsmanager: {
    sdk: secretsManager,
    baseException: secretsManager.SecretsManagerServiceException,
    actions: secretsManagerActions,
  },
};

export function serviceNamed(name: string): Service {
  const service = name.toLowerCase().replace(/[ -]/g, '');
  if (!Object.hasOwn(services, service)) throw new NotModelledError(`the service ${name}`);
  return service as Service;
}

export interface ModelledAction {
  readonly operation: StaticOperationSchema;
  readonly handler: (input: Members, context: Context) => object;
}

export function modelledAction(service: Service, action: string): ModelledAction {
  const { sdk, actions } = services[service];
  if (!Object.hasOwn(actions, action)) throw new NotModelledError(`${service}:${action}`);
  return { operation: sdk[`${action}$`], handler: actions[action] } as ModelledAction;
}

const exceptionClasses = new Map<string, ExceptionClass>();

function exceptionClass(service: Service, code: string): ExceptionClass {
  const { sdk, baseException } = services[service];
  const modelled = Object.keys(sdk).find((name) => {
    if (!name.endsWith('Exception') || !sdk[`${name}$`]) return false;
    const { awsQueryError } = NormalizedSchema.of(sdk[`${name}$`] as StaticErrorSchema).getMergedTraits();
    return name === code || (Array.isArray(awsQueryError) && awsQueryError[0] === code);
  });
  return modelled ? (sdk[modelled] as ExceptionClass) : baseException;
}

/** Turns a refusal into what the SDK would throw: IAM's `NoSuchEntity` becomes a `NoSuchEntityException`. */
export function asSdkError(service: Service, error: unknown): unknown {
  if (!(error instanceof AwsError)) return error;
  const { name, message, $fault, $metadata } = error;
  const Exception = exceptionClasses.get(`${service}:${name}`) ?? exceptionClass(service, name);
  exceptionClasses.set(`${service}:${name}`, Exception);
  const options = Exception === services[service].baseException ? { name, $fault } : {};
  const exception = new Exception({ ...options, message, $metadata: { ...$metadata } } as never);
  if (service === 'secretsmanager') return Object.assign(exception, { __type: name });
  return Object.assign(exception, { Code: name, Error: { Code: name, Message: message } });
}
