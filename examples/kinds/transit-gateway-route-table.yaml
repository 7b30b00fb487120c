apiVersion: ec2.aws.crossplane.io/v1alpha1
kind: TransitGatewayRouteTable
metadata:
  name: spokes
spec:
  forProvider:
    region: us-east-1
    transitGatewayIdRef:
      name: hub
