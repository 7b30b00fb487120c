apiVersion: ec2.aws.crossplane.io/v1beta1
kind: NATGateway
metadata:
  name: main
spec:
  forProvider:
    region: us-east-1
    subnetIdRef:
      name: public-a
    allocationIdRef:
      name: nat
