# What the application servers may do.
apiVersion: iam.aws.crossplane.io/v1beta1
kind: Role
metadata:
  name: shop-app
spec:
  forProvider:
    assumeRolePolicyDocument:
      Version: "2012-10-17"
      Statement:
        - Effect: Allow
          Principal:
            Service: ec2.amazonaws.com
          Action: sts:AssumeRole
---
apiVersion: iam.aws.crossplane.io/v1beta1
kind: Policy
metadata:
  name: shop-read-releases
spec:
  forProvider:
    name: shop-read-releases
    document:
      Version: "2012-10-17"
      Statement:
        - Effect: Allow
          Action: s3:GetObject
          Resource: arn:aws:s3:::example-shop-releases/*
---
apiVersion: iam.aws.crossplane.io/v1beta1
kind: RolePolicyAttachment
metadata:
  name: shop-app-read-releases
spec:
  forProvider:
    roleNameRef:
      name: shop-app
    policyArnRef:
      name: shop-read-releases
---
apiVersion: iam.aws.crossplane.io/v1alpha1
kind: InstanceProfile
metadata:
  name: shop-app
spec:
  forProvider:
    roleRef:
      name: shop-app
