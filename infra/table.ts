import { Arn, ArnFormat, RemovalPolicy } from 'aws-cdk-lib';
import {
  type Attribute,
  AttributeType,
  BillingMode,
  type ITable,
  ProjectionType,
  StreamViewType,
  Table,
} from 'aws-cdk-lib/aws-dynamodb';
import { type IGrantable, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';
import { TABLE } from '../lib/store/table.ts';

const text = (name: string): Attribute => ({ name, type: AttributeType.STRING });

export function createTable(scope: Construct): ITable {
  const table = new Table(scope, 'Table', {
    partitionKey: text(TABLE.partitionKey),
    sortKey: text(TABLE.sortKey),
    timeToLiveAttribute: TABLE.timeToLive,
    billingMode: BillingMode.PAY_PER_REQUEST,
    stream: StreamViewType.NEW_AND_OLD_IMAGES,
    pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
    deletionProtection: true,
    removalPolicy: RemovalPolicy.RETAIN,
  });
  table.addGlobalSecondaryIndex({
    indexName: TABLE.index.name,
    partitionKey: text(TABLE.index.partitionKey),
    sortKey: text(TABLE.index.sortKey),
    projectionType: ProjectionType.INCLUDE,
    nonKeyAttributes: [...TABLE.index.attributes],
  });
  return table;
}

export function restoredTable(scope: Construct, tableStreamArn: string): ITable {
  const tableName = Arn.split(tableStreamArn, ArnFormat.SLASH_RESOURCE_NAME).resourceName?.split('/')[0];
  return Table.fromTableAttributes(scope, 'RestoredTable', { tableName, tableStreamArn });
}

/** The calls that the store makes for each purpose. */
const USES = {
  items: { actions: ['BatchGetItem', 'Query'], on: '' },
  index: { actions: ['Query', 'Scan'], on: `/index/${TABLE.index.name}` },
  brake: { actions: ['DescribeTable'], on: '' },
  write: { actions: ['PutItem', 'DeleteItem', 'BatchWriteItem'], on: '' },
};

export function grantTable(table: ITable, { grantPrincipal }: IGrantable, ...uses: (keyof typeof USES)[]): void {
  for (const { actions, on } of uses.map((use) => USES[use])) {
    grantPrincipal.addToPrincipalPolicy(
      new PolicyStatement({ actions: actions.map((action) => `dynamodb:${action}`), resources: [table.tableArn + on] }),
    );
  }
}
