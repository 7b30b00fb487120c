apiVersion: ec2.aws.crossplane.io/v1alpha1
kind: TransitGateway
metadata:
  name: hub
spec:
  forProvider:
    region: us-east-1
    description: Connects the shared networks
