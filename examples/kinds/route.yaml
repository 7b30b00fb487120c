apiVersion: ec2.aws.crossplane.io/v1alpha1
kind: Route
metadata:
  name: private-to-internet
spec:
  forProvider:
    region: us-east-1
    routeTableIdRef:
      name: private
    destinationCIDRBlock: 0.0.0.0/0
    natGatewayIdRef:
      name: main
