apiVersion: iam.aws.crossplane.io/v1beta1
kind: Policy
metadata:
  name: read-artifacts
spec:
  forProvider:
    name: read-artifacts
    document:
      Version: "2012-10-17"
      Statement:
        - Effect: Allow
          Action: s3:GetObject
          Resource: arn:aws:s3:::example-artifacts/*
