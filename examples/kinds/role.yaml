apiVersion: iam.aws.crossplane.io/v1beta1
kind: Role
metadata:
  name: app
spec:
  forProvider:
    description: Runs the application's instances
    assumeRolePolicyDocument:
      Version: "2012-10-17"
      Statement:
        - Effect: Allow
          Principal:
            Service: ec2.amazonaws.com
          Action: sts:AssumeRole
