# A VPC with three tiers in two zones. Apply the whole folder: the order does not matter.
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: VPC
metadata:
  name: shop
spec:
  forProvider:
    region: us-east-1
    cidrBlock: 10.20.0.0/16
    enableDnsHostNames: true
    tags:
      Name: shop
---
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: Subnet
metadata:
  name: shop-public-a
  labels:
    environment: shop
    tier: public
    zone: a
spec:
  forProvider:
    region: us-east-1
    vpcIdRef:
      name: shop
    cidrBlock: 10.20.0.0/24
    availabilityZone: us-east-1a
    mapPublicIPOnLaunch: true
    tags:
      Name: shop-public-a
---
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: Subnet
metadata:
  name: shop-public-b
  labels:
    environment: shop
    tier: public
    zone: b
spec:
  forProvider:
    region: us-east-1
    vpcIdRef:
      name: shop
    cidrBlock: 10.20.1.0/24
    availabilityZone: us-east-1b
    mapPublicIPOnLaunch: true
    tags:
      Name: shop-public-b
---
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: Subnet
metadata:
  name: shop-private-a
  labels:
    environment: shop
    tier: private
    zone: a
spec:
  forProvider:
    region: us-east-1
    vpcIdRef:
      name: shop
    cidrBlock: 10.20.10.0/24
    availabilityZone: us-east-1a
    tags:
      Name: shop-private-a
---
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: Subnet
metadata:
  name: shop-private-b
  labels:
    environment: shop
    tier: private
    zone: b
spec:
  forProvider:
    region: us-east-1
    vpcIdRef:
      name: shop
    cidrBlock: 10.20.11.0/24
    availabilityZone: us-east-1b
    tags:
      Name: shop-private-b
---
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: Subnet
metadata:
  name: shop-data-a
  labels:
    environment: shop
    tier: data
    zone: a
spec:
  forProvider:
    region: us-east-1
    vpcIdRef:
      name: shop
    cidrBlock: 10.20.20.0/24
    availabilityZone: us-east-1a
    tags:
      Name: shop-data-a
---
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: Subnet
metadata:
  name: shop-data-b
  labels:
    environment: shop
    tier: data
    zone: b
spec:
  forProvider:
    region: us-east-1
    vpcIdRef:
      name: shop
    cidrBlock: 10.20.21.0/24
    availabilityZone: us-east-1b
    tags:
      Name: shop-data-b
