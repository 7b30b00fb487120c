apiVersion: ec2.aws.crossplane.io/v1alpha1
kind: TransitGatewayRoute
metadata:
  name: spokes-to-main
spec:
  forProvider:
    region: us-east-1
    destinationCIDRBlock: 10.0.0.0/16
    transitGatewayRouteTableIdRef:
      name: spokes
    transitGatewayAttachmentIdRef:
      name: main
