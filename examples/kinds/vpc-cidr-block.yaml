apiVersion: ec2.aws.crossplane.io/v1beta1
kind: VPCCIDRBlock
metadata:
  name: pods
spec:
  forProvider:
    region: us-east-1
    vpcIdRef:
      name: main
    cidrBlock: 100.64.0.0/16
