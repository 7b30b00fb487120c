apiVersion: ec2.aws.crossplane.io/v1beta1
kind: Address
metadata:
  name: nat
spec:
  forProvider:
    region: us-east-1
    domain: vpc
