apiVersion: ec2.aws.crossplane.io/v1alpha1
kind: TransitGatewayVPCAttachment
metadata:
  name: main
spec:
  forProvider:
    region: us-east-1
    transitGatewayIdRef:
      name: hub
    vpcIdRef:
      name: main
    subnetIdRefs:
      - name: private-a
      - name: private-b
