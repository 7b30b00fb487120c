apiVersion: ec2.aws.crossplane.io/v1beta1
kind: Subnet
metadata:
  name: private-a
spec:
  forProvider:
    region: us-east-1
    vpcIdRef:
      name: main
    cidrBlock: 10.0.1.0/24
    availabilityZone: us-east-1a
---
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: Subnet
metadata:
  name: private-b
spec:
  forProvider:
    region: us-east-1
    vpcIdRef:
      name: main
    cidrBlock: 10.0.2.0/24
    availabilityZone: us-east-1b
---
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: Subnet
metadata:
  name: public-a
spec:
  forProvider:
    region: us-east-1
    vpcIdRef:
      name: main
    cidrBlock: 10.0.101.0/24
    availabilityZone: us-east-1a
