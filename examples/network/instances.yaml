# On AWS, replace imageId with an image of your own.
apiVersion: ec2.aws.crossplane.io/v1alpha1
kind: Instance
metadata:
  name: shop-proxy
spec:
  forProvider:
    region: us-east-1
    imageId: ami-0dc2d3e4c0f9ebd18
    instanceType: t3.micro
    subnetIdSelector:
      matchLabels:
        environment: shop
        tier: public
        zone: a
    securityGroupRefs:
      - name: shop-proxy
    metadataOptions:
      httpTokens: required
    tags:
      Name: shop-proxy
---
apiVersion: ec2.aws.crossplane.io/v1alpha1
kind: Instance
metadata:
  name: shop-app-a
spec:
  forProvider:
    region: us-east-1
    imageId: ami-0dc2d3e4c0f9ebd18
    instanceType: t3.micro
    subnetIdSelector:
      matchLabels:
        environment: shop
        tier: private
        zone: a
    securityGroupRefs:
      - name: shop-app
    iamInstanceProfile:
      name: shop-app
    metadataOptions:
      httpTokens: required
    tags:
      Name: shop-app-a
---
apiVersion: ec2.aws.crossplane.io/v1alpha1
kind: Instance
metadata:
  name: shop-app-b
spec:
  forProvider:
    region: us-east-1
    imageId: ami-0dc2d3e4c0f9ebd18
    instanceType: t3.micro
    subnetIdSelector:
      matchLabels:
        environment: shop
        tier: private
        zone: b
    securityGroupRefs:
      - name: shop-app
    iamInstanceProfile:
      name: shop-app
    metadataOptions:
      httpTokens: required
    tags:
      Name: shop-app-b
---
apiVersion: ec2.aws.crossplane.io/v1alpha1
kind: Instance
metadata:
  name: shop-database
spec:
  forProvider:
    region: us-east-1
    imageId: ami-0dc2d3e4c0f9ebd18
    instanceType: t3.micro
    subnetIdSelector:
      matchLabels:
        environment: shop
        tier: data
        zone: a
    securityGroupRefs:
      - name: shop-database
    metadataOptions:
      httpTokens: required
    tags:
      Name: shop-database
